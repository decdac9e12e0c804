# Turns Clang's dump of the syntax tree into a line for each public function, type, struct member and enum value.
# Names with "private" in them take no number among the members, and are left out, except for the calls and values
# that inline code builds into programs: those go under the variable `soname`.

function emit(text) {
    if (!header) return
    if (text !~ /^[a-z]+ (tl_private_|TL_PRIVATE_)/) print header, text
    else if (text ~ /^value/ || (text ~ /^function/ && parts[3] !~ /inline/)) print soname, text
}

# The value of an enum's constant is on a later line, if the source gives one.
function end_constant() {
    if (constant) emit("value " constant " " value++ (enum ~ /^tl_/ ? " in " enum : ""))
    constant = ""
}

function end_struct(    count, lines, i) {
    count = split(members[1], lines, "\n")
    for (i = 1; i < count; i++) emit("member " struct " " i " " lines[i])
    members[1] = ""
}

# A struct with no name comes just ahead of the member that has it, and its own members count as the outer one's.
function add_member(level,    count, lines, i) {
    if (name ~ /^private_/) {
    } else if (type ~ /\(unnamed|\(anonymous/) {
        count = split(members[level + 1], lines, "\n")
        for (i = 1; i < count; i++)
            members[level] = members[level] name "." lines[i] "\n"
    } else {
        members[level] = members[level] name ": " type "\n"
    }
    members[level + 1] = ""
}

{
    match($0, /[A-Za-z<]/)
    depth = (RSTART - 1) / 2 - 1
    split(substr($0, RSTART), parts, "'")
    count = split(parts[1], words, " ")
    kind = words[1]
    name = words[count]
    type = parts[2]
    gsub(/_Bool/, "bool", type)

    if (depth == 0 || kind == "EnumConstantDecl") end_constant()
    if (depth == 0) end_struct()

    # The dump names a file only where it differs from that of the location before.
    for (rest = parts[1]; match(rest, /[^ <]+:[0-9]+:[0-9]+/); rest = substr(rest, RSTART + RLENGTH))
        if (substr(rest, RSTART, 5) != "line:") file = substr(rest, RSTART, RLENGTH)
    if (depth == 0) {
        outer = kind
        header = file ~ /\/taula\/[a-z_]+\.h:/ && parts[1] !~ / implicit / ? file : ""
        gsub(/.*\/|:.*/, "", header)
    }
}

depth == 0 && kind == "FunctionDecl" { emit("function " name ": " type) }
depth == 0 && kind == "VarDecl" { emit("variable " name ": " type) }
depth == 0 && kind == "TypedefDecl" { emit("type " name ": " type) }
depth == 0 && kind == "RecordDecl" { struct = words[count - 1] }
depth == 0 && kind == "EnumDecl" { enum = name; value = 0 }
outer == "RecordDecl" && kind == "FieldDecl" { add_member(depth) }
outer == "EnumDecl" && kind == "EnumConstantDecl" { constant = name }
outer == "EnumDecl" && kind == "value:" { value = name }

END { end_constant(); end_struct() }

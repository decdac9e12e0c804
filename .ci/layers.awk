# The rules of .ci/layers. Each line of the input is a fact:
#   folder FOLDER HEADER    in order, from the lowest
#   public FOLDER NAME      <taula/NAME.h> belongs to that folder
#   file FILE
#   include FILE HEADER
#   seam SYMBOL             may be called from an earlier folder
#   defines FILE SYMBOL, uses FILE SYMBOL
BEGIN {
    MOST_FILES = 30
    LONGEST_CYCLE = 15
    LAST_OF_CORE = "lib/persist"
}

function folder_of(file) {
    sub(/\/[^\/]*$/, "", file)
    return file
}

function fault(text) {
    print text >"/dev/stderr"
    faults++
}

function check_include(file, included,    from, path, to, name) {
    from = folder_of(file)
    path = "lib/" included
    to = (included in public) ? public[included] : folder_of(path)
    name = substr(path, length(to) + 2)
    if (to == from)
        return
    # A library's own header is made of its folders' parts of the state.
    if (name == "state.h" && (folder_of(to) == from || file ~ /\/state\.h$/))
        return
    if (!(to in rank) || rank[to] > rank[from])
        fault(file " includes " included ", which comes later")
    else if (to ~ /^lib\/.*\// && name != header[to])
        fault(file " includes " included ", which is private to its folder")
}

function check_call(file, symbol,    callee) {
    callee = home[symbol]
    if (rank[folder_of(callee)] > rank[folder_of(file)] && !(symbol in seam))
        fault(file " calls " symbol ", in the later " callee)
    if (rank[folder_of(file)] <= rank[LAST_OF_CORE]) {
        reaches[file, callee] = 1
        core[file] = 1
    }
}

# The largest set of the core's files of which each calls each other, directly or not.
function check_cycles(    via, from, to, size, members, largest, names) {
    for (via in core)
        for (from in core)
            if ((from, via) in reaches)
                for (to in core)
                    if ((via, to) in reaches)
                        reaches[from, to] = 1
    for (from in core) {
        size = 0
        members = ""
        for (to in core) {
            if (!((from, to) in reaches) || !((to, from) in reaches))
                continue
            size++
            members = members " " to
        }
        if (size > largest) {
            largest = size
            names = members
        }
    }
    if (largest > LONGEST_CYCLE)
        fault("a cycle of calls has " largest " files:" names)
    return largest
}

$1 == "folder" { rank[$2] = NR; header[$2] = $3 }
$1 == "public" { public["taula/" $3 ".h"] = $2 }
$1 == "file" { file_count[folder_of($2)]++ }
$1 == "include" { includes[$2, $3] = 1 }
$1 == "seam" { seam[$2] = 1 }
$1 == "defines" && $3 != "main" { home[$3] = $2 }
$1 == "uses" { uses[$2, $3] = 1 }

END {
    for (folder in file_count) {
        if (!(folder in rank))
            fault(folder " is not in docs/architecture.md")
        if (file_count[folder] > MOST_FILES)
            fault(folder " has more than " MOST_FILES " C files and headers")
        if (file_count[folder] > most) {
            most = file_count[folder]
            fullest = folder
        }
    }
    for (pair in includes) {
        split(pair, parts, SUBSEP)
        check_include(parts[1], parts[2])
    }
    for (pair in uses) {
        split(pair, parts, SUBSEP)
        if (parts[2] in home)
            check_call(parts[1], parts[2])
    }
    cycle = check_cycles()
    print "the largest cycle has " cycle " files, and the fullest folder, " fullest ", has " most
    exit faults > 0
}

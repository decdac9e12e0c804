#!/usr/bin/env bash
# Diffs and merges of real branches, in both formats, set up as docs/git.md says.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

row() { printf '{"name": "%s", "price": %s, "mass": 1, "%s": "00000000-0000-0000-0000-00000000000%s"},' "$1" "$2" "\$id" "$3"; }

# edit SED_SCRIPT MESSAGE: changes the database, and commits it.
edit() {
    taula convert "$db" | sed "$1" >../edited
    taula convert ../edited "$db"
    git commit -qam "$2"
}

cat >start <<END
{"taula": 1, "content": [{"table": "items", "fields": [{"name": "name", "type": "text", "key": true},
{"name": "price", "type": "i32"}, {"name": "mass", "type": "i32"}, {"name": "ammo", "type": "ref"}],
"rows": [$(row arrow 1 a) $(row bow 20 b) $(row club 3 c) null]}]}
END

for db in game.json game.taula; do
    git init -q -b main "$scratch/$db"
    cd "$scratch/$db"
    git config user.name Tester
    git config user.email tester@example.invalid
    taula git-setup $db 2>/dev/null
    git add . && git commit -qm "Set up"
    taula convert ../start $db
    git add . && git commit -qm Start
    has "$(git show --ext-diff)" "^taula diff a/$db b/$db" '^\+ items\[bow\]: '

    git checkout -qb topic
    edit "/bow/s/\"mass\": 1/\"mass\": 2/; /club/a $(row dagger 4 d)" Theirs
    git checkout -q main
    edit "s/\"price\": 20/\"price\": 25/; /club/a $(row estoc 5 e)" Ours
    has "$(git diff main topic)" '^~ items\[bow\].price: 25 -> 20$' '^- items\[estoc\]' '^\+ items\[dagger\]'
    has "$(git log -p -1)" '^\+  \{"name": "estoc"'
    git merge -q --no-edit topic >/dev/null
    has "$(taula convert $db)" '"bow", "price": 25, "mass": 2' dagger estoc
    taula convert $db ../again.${db#*.}
    [ "$(head -c 5 $db)" = "$(head -c 5 ../again.${db#*.})" ] || fail "the merge changed the format of $db"

    git checkout -qB topic
    edit '/club/s/"price": 3/"price": 9/; /bow/s/"mass": 2/"mass": 3, "ammo": "00000000-0000-0000-0000-00000000000a"/' Theirs
    git checkout -q main
    edit '/club/d; /arrow/d' Ours
    output=$(git merge --no-edit topic 2>&1) && fail "the conflicts were merged"
    has "$output" '^conflict: items\[club\]: ours deleted it, and theirs changed it' '^  base: .*"price": 3' '^  ours: +\(absent\)' \
        '^  theirs: .*"price": 9' '^conflict: items\[bow\].ammo: theirs needs items\[arrow\], which ours deleted' '2 conflicts'
    git diff >/dev/null && git diff --cached >/dev/null
    has "$(taula diff /dev/null $db)" 'items\[bow\].*"mass": 3' # what is not in conflict is merged
    refuses '2 conflicts' taula git-resolve $db
    taula git-resolve $db --prefer theirs >/dev/null 2>&1
    taula git-resolve $db --prefer ours >/dev/null 2>&1
    ! taula convert $db | grep -q club || fail "ours was not preferred"
    taula sql $db 'UPDATE items SET mass = 50'
    refuses 'has been edited since the merge' taula git-resolve $db --prefer theirs
    git checkout -q --ours $db
    taula git-resolve $db --prefer theirs >/dev/null 2>&1
    git add $db
    refuses 'git has no conflict' taula git-resolve $db
    git commit -q --no-edit
    has "$(taula diff /dev/null $db)" 'items\[club\].*"price": 9' 'items\[bow\].*"mass": 3, "ammo": items\[arrow\]'

    # A criss-cross: each branch merges the other, and they settle one conflict in opposite ways. Each also takes back
    # a change of the other's, which an older ancestor would miss.
    git checkout -qB topic
    edit '/club/s/"price": 9/"price": 11/; /dagger/s/"price": 4/"price": 40/' Theirs
    git checkout -q main
    edit '/club/s/"price": 9/"price": 12/; /estoc/s/"price": 5/"price": 50/' Ours
    git tag ours
    for merge in 'main topic /dagger/s/:.40/:4/' 'topic ours /estoc/s/:.50/:5/'; do
        read -r branch other script <<<"$merge"
        git checkout -q "$branch"
        git merge -q --no-edit "$other" >/dev/null 2>&1 && fail "the conflict was merged"
        edit "$script" Merged
    done
    output=$(git merge --no-edit main 2>&1) && fail "the criss-cross was merged"
    has "$output" '^conflict: items\[club\].price' '1 conflict,'
    has "$(taula convert $db)" '"dagger", "price": 4,' '"estoc", "price": 5,'
done

cd "$scratch"
sed 's/"club", "price": 3/"dagger", "price": 4/; s/0c"/0d"/' start >other
taula diff start other >/dev/null
taula diff start other --exit-code >/dev/null && fail "--exit-code found no difference"
: >empty
taula merge empty start other --output both.taula
has "$(taula convert both.taula)" club dagger
has "$(cat start)" '"rows": \[\{"name": "arrow"'
refuses 'takes ours or theirs' taula merge empty start other --prefer mine
refuses "cannot load 'absent'" taula merge empty start absent
refuses 'only one of' taula merge empty start other --partial --prefer ours

# An ancestor that cannot be loaded gives way to the older one.
cp other ancestor && echo '<<<<<<<' >damaged
taula merge --ancestor start ancestor damaged 2>/dev/null
cmp start ancestor

# The pipe opens once the other two have been read.
mkfifo late
for output in ours.json base.json; do
    taula convert start base.json && taula convert start ours.json
    taula merge base.json ours.json late --output $output 2>said &
    exec {pipe}>late
    taula sql $output "UPDATE items SET price = 1234"
    cat other >&"$pipe" && exec {pipe}>&-
    wait $! && fail "the merge replaced a version of $output that it had not read"
    has "$(cat said $output)" 'nothing was saved' 1234
done
refuses 'two databases' taula diff start

#!/usr/bin/env bash
# What `taula git-setup` writes, as git itself reads it.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null GIT_CEILING_DIRECTORIES=$scratch
export GIT_{AUTHOR,COMMITTER}_NAME=Tester GIT_{AUTHOR,COMMITTER}_EMAIL=tester@example.invalid
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

attribute() { git check-attr -z "$1" -- "$2" | tr '\0' '\n' | tail -n 1; }
set_price() { taula sql -- "$1" "UPDATE items SET price = $3 WHERE id = '$2'"; }

printf 'id,price\nbow,20\nrope,5\n' >items.csv
mkdir outside
(cd outside && refuses 'git.* repository' taula git-setup game.json && [ -z "$(ls -A)" ])

git init -q -b main first && cd first
git config core.autocrlf true
git config core.safecrlf false
mkdir -p 'deep folder/more'
printf '* text=auto\r\n*.png binary' >.gitattributes
names=(-dash.json 'two words.taula' 'st*r[1]?.json' '#hash.taula' '!bang.json' 'back\slash "quoted".taula' "it's \$(x).json"
    $'tab\tand\nline.taula' 'wörld.json' ':colon.taula' 'deep folder/more/game.taula')
for name in "${names[@]}"; do taula import -- "$name" ../items.csv 2>/dev/null; done
taula git-setup -- "${names[@]}" 2>/dev/null
git add . && git commit -qm Start

# Just those files are named, and what was in the file stays.
has "$(cat .gitattributes)" $'^\\*\\.png binary\r$'
for name in "${names[@]}"; do
    [ "$(attribute merge "./$name")" = taula ] || fail "$name has no driver"
    git check-ignore -q "./$name.saving" && git check-ignore -q "./$name.saving-lock"
    [[ $name == *.json ]] || { git check-ignore -q "./$name.journal" && git check-ignore -q "./$name.journal.0123"; }
done
for name in star1x.json 'deep folder/-dash.json' game.taula; do
    [ "$(attribute merge "$name")" = unspecified ] || fail "$name has a driver"
done

# A second run changes nothing, from any folder and through a link.
cp .git/config ../config
ln -s 'first/two words.taula' ../link.taula
(cd 'deep folder' && taula git-setup more/game.taula ../-dash.json ../../link.taula 2>/dev/null)
cmp .git/config ../config
[ -z "$(git status --porcelain)" ] || fail "a second run changed: $(git status --porcelain)"

git checkout -qb topic
for name in "${names[@]}"; do set_price "$name" bow 21; done
git commit -qam Theirs
git checkout -q main
for name in "${names[@]}"; do set_price "$name" rope 6; done
[ "$(git diff | grep -c '^~ items\[rope\].price: 5 -> 6$')" = ${#names[@]} ] || fail "$(git diff)"
[ "$(git diff --no-ext-diff | grep -c '^+.*"rope"')" = ${#names[@]} ] || fail "$(git diff --no-ext-diff)"
git commit -qam Ours

# A clone that is not set up has conflicts, which can be settled all the same; and then it needs no names.
git clone -q -c core.autocrlf=true . ../second && cd ../second
! grep -q $'\r' ./-dash.json || fail "the checkout changed the line ends"
git merge -q origin/topic >/dev/null 2>&1 && fail "git merged binary files by itself"
for name in 'back\slash "quoted".taula' ':colon.taula' $'tab\tand\nline.taula' 'deep folder/more/game.taula'; do
    taula git-resolve -- "$name" 2>/dev/null
    has "$(taula sql -- "$name" 'SELECT sum(price) FROM items')" '\b27\b'
done
git reset -q --hard
taula git-setup 2>/dev/null
git merge -q --no-edit origin/topic >/dev/null
for name in "${names[@]}"; do
    has "$(taula sql -- "$name" 'SELECT sum(price) FROM items')" '\b27\b'
done
[ -z "$(git status --porcelain --ignored)" ] || fail "the merge left: $(git status --porcelain --ignored)"

# A version with conflict markers stops neither a diff nor a log.
echo '<<<<<<< ours' >./-dash.json
has "$(git diff)" 'cannot be compared by field'
git commit -qam Markers
has "$(git log -p 2>/dev/null)" '^\+<<<<<<< ours' Start

echo '{"name": "package"}' >package.json
refuses 'not a Taula database' taula git-setup package.json
[ "$(attribute merge package.json)" = unspecified ] || fail "a file that is no database got a driver"
has "$(taula git-setup later.json 2>&1)" "no file 'later.json' yet"
echo 'later.json merge=union' >.git/info/attributes
refuses "'merge' .* is still 'union'" taula git-setup later.json

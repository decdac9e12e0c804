#!/usr/bin/env bash
# LDtk's levels become grids and its entities tables, which follow the edits that its editor makes.
# shellcheck source=test/import/editors/common.sh
. "$(dirname "$0")/common.sh"

iid() { printf '%08d-0000-1000-8000-000000000000' "$1"; }
ref() { echo "{'entityIid':'$(iid "$1")','layerIid':'?','levelIid':'?','worldIid':'?'}"; }

# Field definitions, such as hp=Int, whose uids count from 1.
definitions() {
    local field uid=0 all=()
    for field in "$@"; do all+=("{'identifier':'${field%%=*}','__type':'${field#*=}','uid':$((++uid))}"); done
    joined "${all[@]}"
}

# The values of those.
values() {
    local value uid=0 all=()
    for value in "$@"; do all+=("{'defUid':$((++uid)),'__value':$value}"); done
    joined "${all[@]}"
}

# kind UID IDENTIFIER FIELD...
kind() { echo "{'uid':$1,'identifier':'$2','fieldDefs':[$(definitions "${@:3}")]}"; }

# entity IID KIND X,Y VALUE...
entity() { echo "{'iid':'$(iid "$1")','defUid':$2,'px':[$3],'width':8,'height':9,'__tags':['t'],'fieldInstances':[$(values "${@:4}")]}"; }

# layer IDENTIFIER TYPE MEMBERS: of 2 by 2 cells. Every layer has the same iid, as some versions of LDtk allow.
layer() { echo "{'__identifier':'$1','__type':'$2','__cWid':2,'__cHei':2,'__gridSize':16,'iid':'$(iid 999)',$3}"; }
things() { layer Things Entities "'entityInstances':[$(joined "$@")]"; }
walls() { layer Walls IntGrid "'intGridCsv':[$1]"; }

# level IID IDENTIFIER LAYER...
level() { echo "{'identifier':'$2','iid':'$(iid "$1")','pxWid':32,'__neighbours':[],${level_members-}'layerInstances':[$(joined "${@:3}")]}"; }

# save KINDS LEVEL...: to $file.
file=game.ldtk items="{'id':'Key'},{'id':'Gem'}"
save() {
    echo "{'jsonVersion':'${version-1.5.3}',${members-}'defs':{'entities':[$1],'levelFields':[${level_fields-}],'tilesets':[{'uid':4}],
        'enums':[{'identifier':'Item','values':[$items]},{'identifier':'None','values':[]}],
        'externalEnums':[{'identifier':'Mood','values':[{'id':'Calm'}]}]},'levels':[$(joined "${@:2}")]}" | as_json >"$file"
}

takes() {
    save "$@"
    imports "$file"
}

rejects() {
    save "${@:2}"
    refuses "$1" taula import $db "$file"
}

cells() { gives "SELECT x, y, z, value FROM \"$1\" ORDER BY 1, 2, 3" "$2"; }

every_type_has_its_field() {
    takes "$(kind 1 Chest n=Int f=Float on=Bool s=String m=Multilines c=Color p=FilePath e=LocalEnum.Item mood=ExternEnum.Mood \
        at=Point t=Tile 'path=Array<Point>' 'loot=Array<LocalEnum.Item>' 'texts=Array<String>' none=LocalEnum.None newer=Curve)" \
        "$(level 10 Cave "$(things "$(entity 1 1 -3,4 7 2 true "'007'" "'a\\nb'" "'#FF0000'" "'a.png'" "'Gem'" "'Calm'" "{'cx':1,'cy':2}" \
            "{'tilesetUid':4,'x':0,'y':16,'w':8,'h':8}" "[{'cx':3,'cy':4}]" "['Gem','Key']" "['a',null]" null '[1, 2]' "'stray'")" \
            "$(entity 2 1 0,0 null)")")"
    typed Chest 'iid text.*key' 'level ref.*game_levels' 'n i64' 'f f64' 'on bool' 's text' 'e enum' 'mood enum' 'at struct' \
        't struct' 'path (list of )?struct' 'loot (list of )?enum' 'newer json'
    gives "SELECT _id, level, layer, x, y, width, height, n, f, \"on\", s, length(m), c, e, mood FROM Chest WHERE n" \
        "$(iid 1),$(iid 10),Things,-3,4,8,9,7,2.0,1,007,3,#FF0000,Gem,Calm"
    gives "SELECT at, t ->> 'y', path, loot, texts, newer, other ->> '$.fieldInstances[0].__value' FROM Chest WHERE n" \
        '{cx:1,cy:2},16,[{cx:3,cy:4}],[Gem,Key],[a,null],[1,2],stray'
    gives 'SELECT e IS NULL, at IS NULL, loot IS NULL, other FROM Chest WHERE n IS NULL' '1,1,1,{__tags:[t]}'
    gives "SELECT definitions ->> '$.tilesets[0].uid' FROM game_project" 4
    taula check $db
}

values_that_their_type_lacks_are_kept() {
    local kinds
    kinds=$(kind 1 Chest e=LocalEnum.Item 'list=Array<Int>' odd=LocalEnum.Item)
    takes "$kinds" "$(level 10 Cave "$(things "$(entity 1 1 0,0 "'Key'" '[1]' "'Key'")")")"
    takes "$kinds" "$(level 10 Cave "$(things "$(entity 1 1 0,0 "'Old key'" '[1,null]' "'2nd'")")")"
    has "$said" "'Old key' is not in the enum of 'Chest.e'" "'Chest.list' holds JSON"
    gives 'SELECT e, list, odd FROM Chest' 'Old key,[1,null],2nd'
    typed Chest 'e enum'
}

references_cross_levels_and_worlds() {
    local kinds
    kinds="$(kind 1 Lever door=EntityRef 'more=Array<EntityRef>'),$(kind 2 Door)"
    members="'worlds':[{'identifier':'Up','worldLayout':'Free','levels':[$(level 10 Hall "$(things "$(entity 1 1 0,0 "$(ref 2)" "[$(ref 1),null,$(ref 2)]")")")]},
        {'identifier':'Down','levels':[$(level 11 Pit "$(things "$(entity 2 2 5,5)")")]}]," takes "$kinds"
    gives 'SELECT identifier, world FROM Lever JOIN Door ON Door.iid = door JOIN game_levels AS l ON l.iid = Door.level' Pit,Down
    gives 'SELECT more FROM Lever' "[$(iid 1),null,$(iid 2)]"
    gives 'SELECT worlds FROM game_project' '[{identifier:Up,worldLayout:Free},{identifier:Down}]'
    has "$(taula refs $db Door "$(iid 2)")" 'used by.*Lever'
    taula check $db
}

a_dangling_reference_is_kept_and_repaired() {
    local kinds lever
    kinds="$(kind 1 Lever door=EntityRef 'more=Array<EntityRef>'),$(kind 2 Door)"
    lever=$(entity 1 1 0,0 "$(ref 2)" "[$(ref 3)]")
    takes "$kinds" "$(level 10 Hall "$(things "$lever")")"
    gives 'SELECT door, more FROM Lever' "$(iid 2),[$(iid 3)]"
    refuses '2 missing references' taula check $db
    takes "$kinds" "$(level 10 Hall "$(things "$lever" "$(entity 2 2 0,0)" "$(entity 3 2 0,0)")")"
    taula check $db
    takes "$kinds" "$(level 10 Hall "$(things "$lever" "$(entity 2 2 0,0)")")"
    refuses '1 missing reference' taula check $db
}

no_tile_is_lost() {
    takes '' "$(level 10 Cave \
        "$(layer Deco Tiles "'__pxTotalOffsetX':3,'gridTiles':[{'px':[16,0],'t':0,'f':0},{'px':[16,0],'t':4,'f':1},{'px':[16,0],'t':4,'f':2,'a':0}]")" \
        "$(layer Walls IntGrid "'intGridCsv':[0,2,3,0],'autoLayerTiles':[{'px':[-3,20],'t':1,'a':0.75},{'px':[0,0],'t':2,'f':3,'a':1}]")" \
        "$(layer Bare AutoLayer "'autoLayerTiles':[]")" "$(things)")"
    cells Cave:Deco '1,0,0,1 1,0,1,2147483653 1,0,2,1073741829'
    cells Cave:Deco/transparency 1,0,2,1.0
    cells Cave:Walls '0,1,0,3 1,0,0,2'
    cells Cave:Walls/tiles '-1,1,0,2 0,0,0,3221225475'
    cells Cave:Walls/dx -1,1,0,13
    cells Cave:Walls/dy -1,1,0,4
    cells Cave:Walls/transparency -1,1,0,0.25
    cells Cave:Walls/order '-1,1,0,1 0,0,0,2'
    cells Cave:Bare ''
    gives 'SELECT position, identifier, type, cell_size, offset_x FROM game_layers' \
        '0,Deco,Tiles,16,3 1,Walls,IntGrid,16, 2,Bare,AutoLayer,16, 3,Things,Entities,16,'
    takes '' "$(level 10 Cave "$(walls 1,0,0,0)")"
    cells Cave:Walls 0,0,0,1
    cells Cave:Walls/transparency ''
    cells Cave:Deco ''
}

levels_have_fields() {
    level_fields=$(definitions mood=ExternEnum.Mood start=EntityRef width=Int)
    level_members="'fieldInstances':[$(values "'Calm'" "$(ref 1)" 5)],"
    takes "$(kind 1 Hero)" "$(level 10 Cave "$(things "$(entity 1 1 0,0)")")"
    gives 'SELECT _id, identifier, grid, width, mood, start, width_field FROM game_levels' "$(iid 10),Cave,Cave,32,Calm,$(iid 1),5"
}

a_field_does_not_take_a_built_in_column() {
    takes "$(kind 1 Mob Level=Int x=String other=Int _id=Int x_field=Int)" "$(level 10 Cave "$(things "$(entity 1 1 4,0 7 "'a'" 8 9 10)")")"
    has "$said" "the field of that name is 'Level_field'"
    gives 'SELECT level, x, Level_field, x_field, other_field, _id_field, x_field_field FROM Mob' "$(iid 10),4,7,a,8,9,10"
}

edits_import_with_no_options() {
    takes "$(kind 1 Mob e=LocalEnum.Item n=Int),$(kind 2 Coin)" \
        "$(level 10 Level_0 "$(walls 1,0,0,0)" "$(things "$(entity 1 1 0,0 "'Gem'" 1)" "$(entity 2 1 0,0)" "$(entity 3 2 0,0)")")" \
        "$(level 11 Level_1 "$(walls 2,0,0,0)")"
    # Deleting a level renames those after it.
    items="{'id':'Map'},$items"
    takes "$(kind 1 Mob e=LocalEnum.Item 'n=Array<Int>' new=Bool)" \
        "$(level 11 Level_0 "$(walls 2,0,0,0)" "$(things "$(entity 1 1 8,8 "'Gem'" '[1]' true)" "$(entity 4 1 0,0 "'Map'")")")"
    gives 'SELECT iid, level, x, e, n, new FROM Mob' "$(iid 1),$(iid 11),8,Gem,[1],1 $(iid 4),$(iid 11),0,Map,,"
    gives 'SELECT count(*) FROM Coin' 0
    gives 'SELECT iid, grid FROM game_levels' "$(iid 11),Level_0"
    cells Level_0:Walls 0,0,0,2
    cells Level_1:Walls ''
    taula check $db
    # The name is free again.
    takes '' "$(level 11 Level_1 "$(walls 3,0,0,0)")"
    cells Level_0:Walls ''
    cells Level_1:Walls 0,0,0,3
}

a_renamed_kind_keeps_its_table() {
    local cave
    cave=$(level 10 Cave "$(things "$(entity 1 1 0,0)")")
    takes "$(kind 1 Mob)" "$cave"
    takes "$(kind 1 Foe)" "$cave"
    has "$said" "'Mob' is now called 'Foe'"
    gives 'SELECT iid FROM Mob' "$(iid 1)"
    taula sql $db 'ALTER TABLE Mob RENAME TO Foe; ALTER TABLE game_levels RENAME TO rooms'
    takes "$(kind 1 Foe)" "$(level 10 Cave "$(things "$(entity 1 1 5,0)")")"
    gives 'SELECT Foe.x, grid FROM Foe JOIN rooms ON rooms.iid = level' 5,Cave
    taula check $db
}

edits_in_the_database_are_kept() {
    takes "$(kind 1 Mob hp=Int)" "$(level 10 Cave "$(walls 1,0,0,0)" "$(things "$(entity 1 1 0,0 3)")")"
    taula layer $db Cave:fog --type u8
    taula sql $db 'UPDATE Mob SET hp = 9; INSERT INTO "Cave:fog" VALUES (1, 1, 0, 7); INSERT INTO "Cave:Walls" VALUES (1, 1, 0, 5)'
    takes "$(kind 1 Mob hp=Int)" "$(level 10 Cave "$(walls 2,0,0,0)" "$(things "$(entity 1 1 16,0 3)")")"
    gives 'SELECT x, hp FROM Mob' 16,9
    cells Cave:fog 1,1,0,7
    cells Cave:Walls '0,0,0,2 1,1,0,5'
}

# paint LAYER X Y VALUE
paint() { taula sql $db "DELETE FROM \"$1\" WHERE x = $2 AND y = $3; INSERT INTO \"$1\" VALUES ($2, $3, 0, $4)"; }

# numbered UID IDENTIFIER CELLS
numbered() { layer "$2" IntGrid "'layerDefUid':$1,'intGridCsv':[$3]"; }

edits_follow_a_renamed_level() {
    takes '' "$(level 10 Cave "$(walls 1,2,3,0)")"
    taula layer $db Cave:fog --type u8
    taula layer $db Cave:seen --type bit
    paint Cave:Walls 0 0 7
    paint Cave:Walls -40 40 5
    paint Cave:fog 1 1 9
    paint Cave:seen 70 -1 1
    taula sql $db 'DELETE FROM "Cave:Walls" WHERE x = 1'
    takes '' "$(level 10 Pit "$(walls 1,2,4,0)")"
    cells Pit:Walls '-40,40,0,5 0,0,0,7 0,1,0,4'
    cells Pit:fog 1,1,0,9
    cells Pit:seen 70,-1,0,1
    for name in Walls fog seen; do cells Cave:$name ''; done

    rejects 'Cave:Walls.0,0,0.: both have changed it' '' "$(level 10 Cave "$(walls 8,2,4,0)")"
    cp $db pit.taula
    imports $file --prefer database
    cells Cave:Walls '-40,40,0,5 0,0,0,7 0,1,0,4'
    cp pit.taula $db
    imports $file --prefer file
    cells Cave:Walls '-40,40,0,5 0,0,0,8 0,1,0,4'
    cp pit.taula $db
    imports $file --overwrite
    cells Cave:Walls '0,0,0,8 0,1,0,4 1,0,0,2'
    cells Cave:fog 1,1,0,9
    cells Pit:Walls ''
}

edits_follow_levels_that_swap_names() {
    takes '' "$(level 10 A "$(walls 1,0,0,0)")" "$(level 11 B "$(walls 2,0,0,0)")" "$(level 12 C "$(things)")"
    taula layer $db A:fog --type u8
    taula layer $db C:fog --type u8
    paint A:Walls 1 1 5
    paint B:Walls 0 0 6
    paint A:fog 0 0 3
    paint C:fog 1 0 4
    takes '' "$(level 10 B "$(walls 1,0,0,0)")" "$(level 11 A "$(walls 2,0,0,0)")" "$(level 12 D "$(things)")" \
        "$(level 13 C "$(walls 9,0,0,0)")"
    cells B:Walls '0,0,0,1 1,1,0,5'
    cells A:Walls 0,0,0,6
    cells C:Walls 0,0,0,9
    cells B:fog 0,0,0,3
    cells D:fog 1,0,0,4
    cells A:fog ''
    cells C:fog ''
}

edits_follow_renamed_layers() {
    takes '' "$(level 10 Cave "$(numbered 1 Up 1,0,0,0)" "$(numbered 2 Down 2,0,0,0)")"
    paint Cave:Up 1 1 5
    takes '' "$(level 10 Cave "$(numbered 1 Down 1,0,0,0)" "$(numbered 2 Up 2,0,0,0)")"
    cells Cave:Down '0,0,0,1 1,1,0,5'
    cells Cave:Up 0,0,0,2
    takes '' "$(level 10 Cave "$(numbered 1 Top 1,0,0,0)" "$(numbered 2 Up 2,0,0,0)")"
    cells Cave:Down ''
    takes '' "$(level 10 Pit "$(numbered 1 Roof 1,0,0,0)" "$(numbered 2 Up 2,0,0,0)")"
    cells Pit:Roof '0,0,0,1 1,1,0,5'
    cells Cave:Top ''
    rejects 'Pit:Roof: .*its name to another layer' '' "$(level 10 Pit "$(numbered 2 Roof 2,0,0,0)")"
    imports $file --prefer file
    cells Pit:Roof 0,0,0,2
}

edits_follow_a_renamed_layer_of_tiled() {
    echo "{'tilewidth':8,'layers':[{'type':'tilelayer','id':4,'name':'floor','width':2,'height':1,'data':[5,6]}]}" | as_json >cave.tmj
    imports cave.tmj
    paint cave:floor 0 0 7
    sed -i s/floor/ground/ cave.tmj
    imports cave.tmj
    cells cave:ground '0,0,0,7 1,0,0,6'
    cells cave:floor ''
}

the_edits_of_a_deleted_level_do_not_pass_to_its_namesake() {
    takes '' "$(level 10 Level_0 "$(walls 1,0,0,0)")" "$(level 11 Level_1 "$(walls 2,0,0,0)")"
    paint Level_0:Walls 1 1 5
    paint Level_1:Walls 1 0 6
    rejects 'Level_0:Walls: .*deleted its level' '' "$(level 12 Level_0 "$(walls 2,0,0,0)")"
    rejects 'Level_0:Walls: .*deleted its level' '' "$(level 11 Level_0 "$(walls 2,0,0,0)")"
    refuses "'Level_0:Walls' have no place left" taula import $db $file --prefer database
    imports $file --prefer file
    cells Level_0:Walls '0,0,0,2 1,0,0,6'
    # The same, if the name is taken only later.
    taula layer $db Level_0:fog --type u8
    paint Level_0:fog 0 0 3
    taula sql $db 'DELETE FROM "Level_0:Walls"'
    takes ''
    rejects 'Level_0:fog: .*deleted its level' '' "$(level 12 Level_0 "$(walls 2,0,0,0)")"
}

edits_do_not_land_in_a_layer_of_another_kind() {
    takes '' "$(level 10 A "$(walls 1,0,0,0)")" "$(level 11 B "$(walls 2,0,0,0)")"
    taula layer $db A:fog --type u8
    taula layer $db B:fog --type f32
    paint A:fog 0 0 3
    rejects "'fog' of grid 'B', which has another type" '' "$(level 10 B "$(walls 1,0,0,0)")" "$(level 11 A "$(walls 2,0,0,0)")"
}

a_cleared_layer_stays_cleared() {
    takes '' "$(level 10 Cave "$(walls 1,2,0,0)")"
    taula sql $db 'DELETE FROM "Cave:Walls"'
    imports $file
    cells Cave:Walls ''
    takes '' "$(level 10 Pit "$(walls 1,2,0,4)")"
    cells Pit:Walls 1,1,0,4
    imports $file --overwrite
    cells Pit:Walls '0,0,0,1 1,0,0,2 1,1,0,4'
    paint Pit:Walls 0 0 7
    save '' "$(level 10 Pit "$(walls 0,0,0,0)")"
    imports $file --overwrite
    cells Pit:Walls ''
}

a_name_that_is_taken_gets_that_of_the_project() {
    printf 'id\nsword\n' >item.csv
    echo "{'tilewidth':8,'layers':[{'type':'tilelayer','id':1,'name':'floor','width':1,'height':1,'data':[5]}]}" | as_json >cave.tmj
    imports item.csv cave.tmj
    takes "$(kind 1 Item),$(kind 2 missing),$(kind 3 Game_levels),$(kind 4 Mob),$(kind 5 MOB)" "$(level 10 Cave "$(walls 1,0,0,0)")"
    gives 'SELECT table_name FROM game_kinds' 'game_Item game_missing game_Game_levels Mob game_MOB'
    cells game_Cave:Walls 0,0,0,1
    # The same, in one import.
    rm $db
    imports game.ldtk item.csv cave.tmj
    gives 'SELECT table_name FROM game_kinds WHERE uid = 1' game_Item
    gives 'SELECT grid FROM game_levels' game_Cave
}

a_table_that_was_made_for_the_entities_is_used() {
    taula sql $db 'CREATE TABLE Mob (iid TEXT PRIMARY KEY, x i32, hp u8)'
    takes "$(kind 1 Mob hp=Int)" "$(level 10 Cave "$(things "$(entity 1 1 4,0 3)")")"
    gives 'SELECT _id, x, hp FROM Mob' "$(iid 1),4,3"
    typed Mob 'x i32' 'hp u8'
}

projects_do_not_share_tables_or_grids() {
    file=b.ldtk takes "$(kind 1 Mob)" "$(level 10 Cave "$(walls 0,0,0,0)")"
    file=a.ldtk takes "$(kind 1 Mob)" "$(level 11 Cave "$(walls 2,0,0,0)" "$(things "$(entity 1 1 0,0)")")"
    cp $db apart.taula
    imports a.ldtk b.ldtk
    taula diff apart.taula $db
    gives 'SELECT (SELECT count(*) FROM Mob), count(*) FROM a_Mob' 0,1
    cells Cave:Walls ''
    cells a_Cave:Walls 0,0,0,2
}

a_project_with_the_iids_of_another_needs_a_name() {
    takes "$(kind 1 Mob to=EntityRef)" "$(level 10 Cave "$(things "$(entity 1 1 0,0 "$(ref 1)")")")"
    cp game.ldtk copy.ldtk
    refuses "another project has this level's iid.*--table" taula import $db copy.ldtk
    imports copy.ldtk --table copy
    imports copy.ldtk game.ldtk
    gives 'SELECT copy.iid = copy."to", copy.iid = Mob.iid FROM copy_Mob AS copy, Mob' 1,0
    mv game.ldtk renamed.ldtk
    imports renamed.ldtk --table game
    gives 'SELECT iid FROM Mob' "$(iid 1)"
}

another_project_of_one_name_is_refused() {
    members="'iid':'$(iid 500)'," takes '' "$(level 10 Cave "$(walls 1,0,0,0)")"
    members="'iid':'$(iid 501)'," rejects "another project called 'game'.*--table" '' "$(level 11 Pit)"
}

# summary IID PATH
summary() { echo "{'identifier':'Cave','iid':'$(iid "$1")','layerInstances':null,'externalRelPath':'$2'}"; }

levels_in_their_own_files_give_the_same() {
    local cave
    cave=$(level 10 Cave "$(walls 1,0,0,2)" "$(things "$(entity 1 1 0,0)")")
    takes "$(kind 1 Mob)" "$cave"
    cp $db whole.taula
    mkdir -p game/backups/1
    cp game.ldtk game/backups/1
    as_json <<<"$cave" >game/Cave.ldtkl
    takes "$(kind 1 Mob)" "$(summary 10 game/Cave.ldtkl)"
    taula diff whole.taula $db
    imports .
    has "$said" 'backups/1/game.ldtk: passed over'
    refuses 'one level of an LDtk project' taula import $db game/Cave.ldtkl
}

a_level_file_must_be_its_own() {
    mkdir project project/folder.ldtkl
    file=project/game.ldtk
    level 10 Cave | as_json | tee outside.ldtkl project/level.json >project/Cave.ldtkl
    ln -s ../outside.ldtkl project/link.ldtkl
    for path in ../outside.ldtkl "$PWD/outside.ldtkl" link.ldtkl level.json folder.ldtkl; do
        rejects "is not a .ldtkl file in the project's folder" '' "$(summary 10 "$path")"
    done
    rejects "line 3.*cannot read the level's file 'project/Gone.ldtkl'" '' "$(summary 10 Gone.ldtkl)"
    rejects 'Cave.ldtkl: it is not the level' '' "$(summary 11 Cave.ldtkl)"
    level 10 Cave "$(walls 1)" | as_json >project/Cave.ldtkl
    rejects 'Cave.ldtkl: line 1.*has 1 cells, but its size is 4' '' "$(summary 10 Cave.ldtkl)"
}

old_formats_import() {
    local twin="{'defUid':1,'px':[1,2]}" old
    old=$(level 10 Cave "$(layer Walls IntGrid "'intGrid':[{'coordId':3,'v':0}]")" "$(things "$twin" "$twin")")
    version=0.7.2 takes "$(kind 1 Mob)" "$(sed -E "s/'iid':'[^']*',//g" <<<"$old")"
    cells Cave:Walls 1,1,0,1
    gives 'SELECT count(DISTINCT iid) FROM Mob' 2
    takes "$(kind 1 Mob)" "$(level 10 Cave "$(things "$(entity 1 1 1,2)")")"
    gives 'SELECT iid FROM Mob' "$(iid 1)"
    version=0.5.2 rejects '0.5.2 is too old' ''
}

a_fault_is_named() {
    local mob
    mob=$(kind 1 Mob 'n=Array<Int>' to=EntityRef)
    rejects 'defines no entity with the uid 2' "$mob" "$(level 10 A "$(things "$(entity 1 2 0,0)")")"
    rejects "the iid $(iid 1) is there twice" "$mob" "$(level 10 A "$(things "$(entity 1 1 0,0)" "$(entity 1 1 0,0)")")"
    rejects "an array is expected in 'n'" "$mob" "$(level 10 A "$(things "$(entity 1 1 0,0 5)")")"
    rejects "has no 'entityIid'" "$mob" "$(level 10 A "$(things "$(entity 1 1 0,0 '[]' '{}')")")"
    rejects 'two numbers' "$mob" "$(level 10 A "$(things "$(entity 1 1 0)")")"
    rejects "two layers called 'Walls'" '' "$(level 10 A "$(walls 0,0,0,0)" "$(walls 0,0,0,0)")"
    rejects 'from 0 to 1' '' "$(level 10 A "$(layer B Tiles "'gridTiles':[{'px':[0,0],'t':0,'a':2}]")")"
    rejects 'from 0 to 3' '' "$(level 10 A "$(layer B Tiles "'gridTiles':[{'px':[0,0],'t':0,'f':4}]")")"
    [ ! -e $db ] || fail "a refused import has made the database"
}

a_small_file_cannot_ask_for_much_memory() {
    rejects limit '' "$(level 10 A "$(walls 1 | sed "s/':2,/':100000,/g")")"
    rejects 'has 1 cells' '' "$(level 10 A "$(walls 1 | sed "s/':2,/':10000,/g")")"
    rejects 'limit of 4096 tiles' '' "$(level 10 A "$(layer B Tiles "'gridTiles':[$(seq -s, -f "{'px':[0,0],'t':%.0f}" 4097)]")")"
    rejects 'more memory than the limit' '' "$(level 10 A "$(layer B Tiles "'gridTiles':[$(seq -s, -f "{'px':[%.0f000,0],'t':0}" 60000)]")")"
}

run_each every_type_has_its_field values_that_their_type_lacks_are_kept references_cross_levels_and_worlds \
    a_dangling_reference_is_kept_and_repaired no_tile_is_lost levels_have_fields a_field_does_not_take_a_built_in_column \
    edits_import_with_no_options a_renamed_kind_keeps_its_table edits_in_the_database_are_kept \
    edits_follow_a_renamed_level edits_follow_levels_that_swap_names edits_follow_renamed_layers \
    edits_follow_a_renamed_layer_of_tiled the_edits_of_a_deleted_level_do_not_pass_to_its_namesake \
    edits_do_not_land_in_a_layer_of_another_kind a_cleared_layer_stays_cleared \
    a_name_that_is_taken_gets_that_of_the_project projects_do_not_share_tables_or_grids \
    a_project_with_the_iids_of_another_needs_a_name another_project_of_one_name_is_refused \
    levels_in_their_own_files_give_the_same a_level_file_must_be_its_own old_formats_import a_fault_is_named \
    a_table_that_was_made_for_the_entities_is_used a_small_file_cannot_ask_for_much_memory

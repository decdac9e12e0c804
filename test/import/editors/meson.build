import_scripts += {
  'castledb': find_program('castledb.sh'),
  'ldtk': find_program('ldtk.sh'),
  'editors data': find_program('data.sh'),
}

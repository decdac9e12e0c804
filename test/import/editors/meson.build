import_scripts += {'editors data': find_program('data.sh')}

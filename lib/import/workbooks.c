// Choosing a workbook's sheets, naming their tables, and making plans of them.
#include "import/files.h"
#include "import/xlsx/xlsx.h"

/* ---- The names of tables ---- */

// If a program has named the sheet, such as "Sheet2", the digits at the end, which may be none. Else NULL.
static const char *number_of_unnamed_sheet(const char *name) {
    static const char *const words[] = {"Sheet",  "Worksheet", "Tabelle",  "Feuil", "Feuille", "Hoja",
                                        "Full",   "Foglio",    "Planilha", "Folha", "Blad",    "Ark",
                                        "Arkusz", "Taul",      "Munka",    "Sayfa", "Лист",    "Аркуш",
                                        "工作表", "シート",    "시트"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        const size_t length = strlen(words[i]);
        if (strncmp(name, words[i], length) != 0) continue;
        const char *digits = name[length] == ' ' ? name + length + 1 : name + length;
        // Only the first two words are used without a number.
        if (!digits[strspn(digits, "0123456789")] && (*digits || i < 2)) return digits;
    }
    return NULL;
}

// It does not depend on the other sheets, so adding one renames no table. NULL on failure.
static const char *table_for_tab(tli_reading *reading, const char *path, const tli_tab *tab) {
    if (reading->desc->table) return reading->desc->table;
    if (tab->table) return tab->table;
    const char *number = number_of_unnamed_sheet(tab->name);
    if (!number) return tab->name;
    const char *file = tli_base_name(path);
    const char *dot = strrchr(file, '.');
    const char *stem = tli_arena_text(&reading->arena, file, dot ? (size_t)(dot - file) : strlen(file));
    if (!stem || !*number || strcmp(number, "1") == 0) return stem;
    return tli_arena_join(&reading->arena, stem, "_", number);
}

/* ---- Choosing ---- */

// Whether --sheet names the tab. As in a spreadsheet, case does not matter.
static bool is_asked_for(tli_import *import, const tli_tab *tab) {
    const tl_texts asked = import->reading.desc->sheets;
    bool found = false;
    for (size_t i = 0; i < asked.count; i++) {
        const bool names_table = tab->table && strcmp(asked.items[i], tab->table) == 0;
        if (!names_table && !tli_same_letters(asked.items[i], tab->name)) continue;
        import->sheets_found[i] = true;
        found = true;
    }
    return found;
}

static bool is_wanted(tli_import *import, const char *path, const tli_tab *tab) {
    if (import->reading.desc->sheets.count) return is_asked_for(import, tab);
    if (!tab->is_hidden && !tab->is_view) return true;
    tli_warn(&import->reading, "%s: passed over the sheet '%s', which %s; --sheet reads it", path, tab->name,
             tab->is_view ? "was exported only to be seen" : "is hidden");
    return false;
}

/* ---- Reading ---- */

// `sheet` is left for the caller to free. Counts it unless it is empty.
static tl_status read_tab(tli_import *import, const char *path, tli_workbook *book, const tli_tab *tab,
                          tli_sheet *sheet, size_t *read_count) {
    tli_reading *reading = &import->reading;
    sheet->table = table_for_tab(reading, path, tab);
    if (!sheet->table) return TL_ERR_NOMEM;
    TLI_TRY(tli_recall_table(import, path, tab->name, &sheet->table));
    TLI_TRY(tli_recall_precedent(import, sheet->table, path, tab->name));
    sheet->precedent = reading->precedent;
    TLI_TRY(tli_workbook_sheet(book, tab, sheet));
    if (!sheet->width) {
        if (reading->desc->sheets.count)
            return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path, "%s", "the sheet is empty");
        if (tli_info_called(import->db, sheet->table) && !reading->desc->table)
            tli_warn(reading, "%s: passed over, as the sheet is empty", sheet->path);
        return TL_OK;
    }
    *read_count += 1;
    TLI_TRY(tli_check_table_name(sheet->path, sheet->table));
    return tli_import_add_sheet(import, sheet);
}

static tl_status read_tabs(tli_import *import, const char *path, tli_workbook *book) {
    size_t count;
    const tli_tab *tabs = tli_workbook_tabs(book, &count);
    size_t read_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_wanted(import, path, &tabs[i])) continue;
        tli_sheet sheet = {0};
        const tl_status status = read_tab(import, path, book, &tabs[i], &sheet, &read_count);
        tli_sheet_free(&sheet);
        TLI_TRY(status);
    }
    if (read_count || import->reading.desc->sheets.count) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_FORMAT, path, "%s", "the workbook has no visible sheet to import");
}

tl_status tli_import_read_workbook(tli_import *import, const char *path) {
    if (!import->sheets_found) {
        const size_t count = import->reading.desc->sheets.count;
        import->sheets_found = tli_arena_array(&import->reading.arena, count, sizeof(bool));
        if (!import->sheets_found) return TL_ERR_NOMEM;
    }
    tli_workbook *book;
    tl_status status = tli_workbook_open(&import->reading, path, &book);
    if (status == TL_OK) status = read_tabs(import, path, book);
    tli_workbook_close(book);
    return status;
}

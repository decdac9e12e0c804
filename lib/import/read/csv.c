// Reading CSV, as people and spreadsheets save it, into a sheet.
#include "import/read/records.h"
#include "tool/numerals.h"

typedef TLI_VEC(uint16_t) count_list;

// A raw sheet being read. Its rows are padded to one width only at the end, when its size is known to be
// within the limit.
typedef struct sheet_builder {
    tli_sheet *sheet;
    count_list lengths; // see tli_sheet
    count_list stored;  // how many of those cells are in the sheet
} sheet_builder;

// At most one row starts after each run of line feeds.
static size_t estimate_rows(const char *text) {
    size_t count = 1;
    for (const char *at = strchr(text, '\n'); at; at = strchr(at + 1, '\n'))
        if (at[1] != '\n' && at[1] != '\r') count++;
    return count;
}

// Makes room for the rows in one step, which saves copying them and the memory that doubling leaves unused.
static tl_status reserve(sheet_builder *own, const char *text, size_t size, size_t width) {
    const size_t rows = estimate_rows(text);
    const size_t cells = rows < size / width ? rows * width : size + 1;
    TLI_TRY(TLI_RESERVE(TLI_HEAP, own->sheet->cells, cells));
    TLI_TRY(TLI_RESERVE(TLI_HEAP, own->sheet->sources, rows));
    TLI_TRY(TLI_RESERVE(TLI_HEAP, own->lengths, rows));
    return TLI_RESERVE(TLI_HEAP, own->stored, rows);
}

static tl_status add_row(sheet_builder *own, const tli_record *record) {
    tli_sheet *sheet = own->sheet;
    size_t count = record->count;
    while (count > sheet->width && count > 1 && !record->cells[count - 1])
        count--;
    if (count > sheet->width) sheet->width = count;
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->cells, count));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->sources, 1));
    TLI_TRY(TLI_ROOM(TLI_HEAP, own->lengths, 1));
    TLI_TRY(TLI_ROOM(TLI_HEAP, own->stored, 1));
    tli_copy((void *)(sheet->cells.data + sheet->cells.count), (const void *)record->cells,
             count * sizeof(char *));
    sheet->cells.count += count;
    TLI_PUSH(sheet->sources, ((tli_row_source){sheet->path, record->line}));
    TLI_PUSH(own->lengths, (uint16_t)record->count);
    TLI_PUSH(own->stored, (uint16_t)count);
    sheet->height++;
    return TL_OK;
}

static tl_status pad_rows(sheet_builder *own, size_t file_size) {
    tli_sheet *sheet = own->sheet;
    if (sheet->cells.count == (uint64_t)sheet->width * sheet->height) return TL_OK;
    TLI_TRY(tli_sheet_check_size(sheet->path, sheet->width, sheet->height, file_size));
    TLI_TRY(TLI_RESERVE(TLI_HEAP, sheet->cells, sheet->width * sheet->height));
    size_t from = sheet->cells.count;
    for (size_t row = sheet->height; row--;) {
        const size_t count = own->stored.data[row];
        char **to = sheet->cells.data + row * sheet->width;
        from -= count;
        tli_copy((void *)to, (void *)(sheet->cells.data + from), count * sizeof *to);
        memset((void *)(to + count), 0, (sheet->width - count) * sizeof *to);
    }
    sheet->cells.count = sheet->width * sheet->height;
    return TL_OK;
}

static tl_status read_rows(sheet_builder *own, tli_csv *csv, size_t file_size) {
    tli_record record;
    while (*csv->at) {
        TLI_TRY(tli_read_record(csv, &record));
        if (!record.is_blank) TLI_TRY(add_row(own, &record));
    }
    own->sheet->lengths = own->lengths.data;
    return pad_rows(own, file_size);
}

static tl_status read_sheet(tli_reading *reading, sheet_builder *own, tli_csv *csv, size_t size) {
    const tl_import_desc *desc = reading->desc;
    const tli_dialect *earlier = &reading->precedent.dialect;
    tli_sheet *sheet = own->sheet;
    size_t width;
    TLI_TRY(tli_choose_separator(reading, csv, &width));
    sheet->separator = csv->separator;
    if (earlier->no_quotes && !desc->quotes && tli_fits_no_quotes(csv, width)) csv->no_quotes = true;
    TLI_TRY(reserve(own, csv->at, size, width));
    TLI_TRY(read_rows(own, csv, size));
    if (csv->has_quoted_cells) {
        if (!desc->quotes && !earlier->quotes) TLI_TRY(tli_check_quotes(csv, sheet, width));
        tli_forget_habitual_quotes(sheet);
    }
    TLI_TRY(tli_take_header(reading, sheet, false));
    // Cells of many lines make the estimate too high.
    if (sheet->sources.count < sheet->sources.capacity / 2) {
        TLI_TRY(TLI_TRIM(TLI_HEAP, sheet->cells));
        TLI_TRY(TLI_TRIM(TLI_HEAP, sheet->sources));
    }
    return TL_OK;
}

tl_status tli_csv_sheet(tli_reading *reading, char *text, size_t size, tli_sheet *sheet) {
    TLI_ASSERT(text[-1] != '"' && !text[size] && !sheet->width && !sheet->height);
    const tl_import_desc *desc = reading->desc;
    if (desc->quotes && desc->no_quotes)
        return TLI_FAIL(TL_ERR_ARG, "give --quotes or --no-quotes, not both");
    reading->precedent = sheet->precedent; // which is empty for a file of --refs
    tli_csv csv = {.path = sheet->path,
                   .at = text,
                   .line = 1,
                   .separator = desc->separator,
                   .no_quotes = desc->no_quotes,
                   .raw = desc->raw};
    sheet_builder builder = {.sheet = sheet};
    const tl_status status = read_sheet(reading, &builder, &csv, size);
    sheet->lengths = NULL;
    TLI_RELEASE(TLI_HEAP, builder.lengths);
    TLI_RELEASE(TLI_HEAP, builder.stored);
    return status;
}

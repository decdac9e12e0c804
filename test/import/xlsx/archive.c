#include "import/xlsx/archive.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zip.h>

#include "support/require.h"

#define TYPES "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"

char *repeated(const char *start, const char *middle, size_t count, const char *end) {
    const size_t start_length = strlen(start);
    const size_t length = strlen(middle);
    char *text = malloc(start_length + count * length + strlen(end) + 1);
    REQUIRE(text);
    memcpy(text, start, start_length + 1);
    for (size_t i = 0; i < count; i++)
        memcpy(text + start_length + i * length, middle, length + 1);
    memcpy(text + start_length + count * length, end, strlen(end) + 1);
    return text;
}

static void add_entry(zip_t *zip, const char *entry, const char *start, const char *content,
                      const char *end) {
    char *text = repeated(start, content ? content : "", 1, end);
    const size_t size = strlen(text);
    // libzip does not free an empty buffer.
    if (!size) free(text);
    const zip_int64_t index = zip_file_add(
        zip, entry, zip_source_buffer(zip, size ? text : NULL, size, size != 0), ZIP_FL_OVERWRITE);
    // Starting to pack takes most of the time of a small workbook.
    const zip_int32_t method = size < 4096 ? ZIP_CM_STORE : ZIP_CM_DEFLATE;
    REQUIRE(index >= 0 && zip_set_file_compression(zip, (zip_uint64_t)index, method, 1) == 0);
}

static void add_sheet(zip_t *zip, size_t number, sample_sheet sheet) {
    char entry[32];
    (void)snprintf(entry, sizeof entry, "xl/%zu.xml", number);
    char *data = repeated("<worksheet><sheetData>", sheet.rows ? sheet.rows : "", 1, "</sheetData>");
    add_entry(zip, entry, data, sheet.after, "</worksheet>");
    free(data);
}

void workbook_write(const char *path, sample_book book) {
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    REQUIRE(zip);
    char list[1024] = "<workbook><sheets>";
    char links[2048] = "<Relationship Id='s' Type='" TYPES "sharedStrings' Target='strings.xml'/>"
                       "<Relationship Id='f' Type='" TYPES "styles' Target='styles.xml'/>";
    for (size_t i = 0; i < MOST_SAMPLE_SHEETS && book.sheets[i].name; i++) {
        const sample_sheet sheet = book.sheets[i];
        (void)snprintf(list + strlen(list), sizeof list - strlen(list),
                       "<sheet name='%s' state='%s' r:id='r%zu'/>", sheet.name,
                       sheet.state ? sheet.state : "visible", i);
        (void)snprintf(links + strlen(links), sizeof links - strlen(links),
                       "<Relationship Id='r%zu' Type='" TYPES "%s' Target='%zu.xml'/>", i,
                       sheet.kind ? sheet.kind : "worksheet", i);
        add_sheet(zip, i, sheet);
    }
    (void)snprintf(list + strlen(list), sizeof list - strlen(list), "</sheets>");
    add_entry(zip, "_rels/.rels", "<Relationships>",
              "<Relationship Id='w' Type='" TYPES "officeDocument' Target='xl/workbook.xml'/>",
              "</Relationships>");
    add_entry(zip, "xl/_rels/workbook.xml.rels", "<Relationships>", links, "</Relationships>");
    add_entry(zip, "xl/workbook.xml", list, book.settings, "</workbook>");
    add_entry(zip, "xl/strings.xml", "<sst>", book.strings, "</sst>");
    add_entry(zip, "xl/styles.xml", "<styleSheet>", book.styles, "</styleSheet>");
    REQUIRE(zip_close(zip) == 0);
}

void archive_put(const char *path, const char *entry, const char *content) {
    zip_t *zip = zip_open(path, ZIP_CREATE, NULL);
    REQUIRE(zip);
    add_entry(zip, entry, "", content, "");
    REQUIRE(zip_close(zip) == 0);
}

char *archive_get(const char *path, const char *entry) {
    zip_t *zip = zip_open(path, ZIP_RDONLY, NULL);
    zip_stat_t facts;
    REQUIRE(zip && zip_stat(zip, entry, 0, &facts) == 0);
    char *text = calloc(facts.size + 1, 1);
    zip_file_t *file = zip_fopen(zip, entry, 0);
    REQUIRE(text && file && zip_fread(file, text, facts.size) == (zip_int64_t)facts.size);
    zip_fclose(file);
    zip_discard(zip);
    return text;
}

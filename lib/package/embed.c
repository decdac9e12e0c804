// Writes the files of the inspector's page as C, so that the library can serve them from memory.
// usage: embed OUTPUT DEPFILE FOLDER
//
// It takes every file under FOLDER whose extension is in `media_types`, but for hidden ones. OUTPUT defines
// `tli_page_files`. DEPFILE tells the build what was read, with the folders, so that a new file is noticed.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/assertion.h"

static const struct {
    const char *extension;
    const char *type;
} media_types[] = {
    {".css", "text/css; charset=utf-8"},       {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"}, {".svg", "image/svg+xml"},
    {".txt", "text/plain; charset=utf-8"},
};

typedef struct embedder {
    FILE *output;
    FILE *depfile;
    size_t root_length; // of FOLDER's path; the rest of a file's path is its URL's
} embedder;

_Noreturn static void give_up(const char *path, const char *problem) {
    (void)fprintf(stderr, "embed: %s: %s\n", path, problem);
    exit(1);
}

static FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file) give_up(path, strerror(errno));
    return file;
}

static void close_file(FILE *file, const char *path) {
    if (ferror(file) || fclose(file) != 0) give_up(path, strerror(errno));
}

// NULL for a file that is not served.
static const char *media_type_of(const char *name) {
    const char *extension = strrchr(name, '.');
    if (!extension) return NULL;
    for (size_t i = 0; i < sizeof media_types / sizeof *media_types; i++)
        if (strcmp(extension, media_types[i].extension) == 0) return media_types[i].type;
    return NULL;
}

// Writes a path with the escapes of a Makefile.
static void write_depfile_path(FILE *depfile, const char *path) {
    for (; *path; path++) {
        if (*path == ' ' || *path == '#') (void)fputc('\\', depfile);
        if (*path == '$') (void)fputc('$', depfile);
        (void)fputc(*path, depfile);
    }
}

static void add_dependency(const embedder *self, const char *path) {
    (void)fputc(' ', self->depfile);
    write_depfile_path(self->depfile, path);
}

// Writes one element of the table. The bytes get a 0 after them, since C has no empty arrays.
static void embed_file(const embedder *self, const char *path, const char *type) {
    const char *url = path + self->root_length;
    TLI_ASSERT(url[0] == '/');
    if (strpbrk(url, "\"\\\n?")) give_up(path, "the name has a character that a URL cannot have");
    add_dependency(self, path);

    FILE *file = open_file(path, "rb");
    (void)fprintf(self->output, "{\"%s\", \"%s\", (const unsigned char[]){\n", url, type);
    size_t size = 0;
    for (int byte = fgetc(file); byte != EOF; byte = fgetc(file)) {
        size++;
        (void)fprintf(self->output, "%d,%s", byte, size % 32 == 0 ? "\n" : "");
    }
    (void)fprintf(self->output, "0}, %zu},\n", size);
    close_file(file, path);
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

// Goes by the order of the names, so that every build writes the same bytes.
static void embed_folder(const embedder *self, const char *folder) {
    add_dependency(self, folder);
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0) give_up(folder, strerror(errno));

    for (int i = 0; i < count; i++) {
        char *path;
        if (asprintf(&path, "%s/%s", folder, entries[i]->d_name) < 0) give_up(folder, "out of memory");
        struct stat status;
        if (stat(path, &status) != 0) give_up(path, strerror(errno));
        const char *type = media_type_of(entries[i]->d_name);
        if (S_ISDIR(status.st_mode)) {
            embed_folder(self, path);
        } else if (type) {
            embed_file(self, path, type);
        }
        free(path);
        free(entries[i]);
    }
    free(entries);
}

int main(int argc, char **argv) {
    if (argc != 4) give_up("usage", "embed OUTPUT DEPFILE FOLDER");
    const char *output = argv[1];
    const char *depfile = argv[2];
    const char *folder = argv[3];
    embedder self = {.root_length = strlen(folder)};
    self.output = open_file(output, "w");
    self.depfile = open_file(depfile, "w");

    write_depfile_path(self.depfile, output);
    (void)fputc(':', self.depfile);
    (void)fputs("#include \"inspector/http/http.h\"\n\nconst tli_page_file tli_page_files[] = {\n",
                self.output);
    embed_folder(&self, folder);
    (void)fputs("{0}};\n", self.output);
    (void)fputc('\n', self.depfile);

    close_file(self.output, output);
    close_file(self.depfile, depfile);
    return 0;
}

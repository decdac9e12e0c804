// Output, messages and the progress bar.
#include <errno.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#include "cli/cli.h"

#define BAR 30
#define PATIENCE 0.25 // seconds before the bar first shows, and ten times those between its updates

static bool bar_shows;

static void wipe(void) {
    if (bar_shows) (void)fputs("\r\033[K", stderr);
    bar_shows = false;
}

double cli_now(void) {
    struct timespec clock;
    (void)clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
}

void cli_progress(const char *stage, double fraction) {
    static double due;
    const double now = cli_now();
    if (!stage) due = now + PATIENCE, wipe();
    if (now < due) return;
    due = now + PATIENCE / 10;
    if (!isatty(STDERR_FILENO)) return;
    char bar[BAR + 1] = "";
    for (int i = 0; i < BAR; i++)
        bar[i] = i < fraction * BAR ? '#' : '.';
    (void)fprintf(stderr, "\r\033[K[%s] %3.0f%% %s", bar, 100 * fraction, stage);
    bar_shows = true;
}

// Users' text must not drive their terminal.
static void write_harmless(FILE *out, const unsigned char *text, size_t size) {
    for (size_t i = 0; i < size; i++) {
        const bool upper = text[i] == 0xc2 && i + 1 < size && text[i + 1] < 0xa0;
        const bool line_end = text[i] == '\n' || (text[i] == '\r' && i + 1 < size && text[i + 1] == '\n');
        i += upper;
        const bool control = upper || text[i] == 0x7f || (text[i] < ' ' && text[i] != '\t' && !line_end);
        (void)fprintf(out, control ? "\\x%02x" : "%c", text[i]);
    }
}

void cli_write(const void *text, size_t size) {
    static int terminal = -1;
    if (terminal < 0) terminal = isatty(STDOUT_FILENO);
    wipe();
    if (terminal) write_harmless(stdout, text, size);
    if (!terminal && size) (void)fwrite(text, 1, size, stdout);
}

void cli_print(const char *format, ...) {
    tli_string text = {0};
    va_list arguments;
    va_start(arguments, format);
    tli_string_vformat(&text, format, arguments);
    va_end(arguments);
    cli_write(text.data, text.count);
    tli_string_free(&text);
}

void cli_say(const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    wipe();
    (void)fflush(stdout);
    (void)fputs("taula: ", stderr);
    write_harmless(stderr, (const unsigned char *)text, strlen(text));
    (void)fputs("\n", stderr);
}

int cli_finish(tl_status status) {
    if (status != TL_OK) cli_say("%s", tl_last_error());
    return status == TL_OK ? CLI_DONE : CLI_FAILED;
}

tl_status cli_read_all(FILE *stream, const char *name, tli_string *bytes) {
    for (size_t count = 1; count && tli_string_room(bytes, BUFSIZ); bytes->count += count)
        count = fread(bytes->data + bytes->count, 1, BUFSIZ, stream);
    if (ferror(stream)) return TLI_FAIL(TL_ERR_IO, "cannot read %s: %s", name, strerror(errno));
    (void)tli_string_text(bytes);
    return tli_string_status(bytes);
}

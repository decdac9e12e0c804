// The program's input, output and messages, and the progress bar.
#include <errno.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#include "cli/io/io.h"

#define BAR_WIDTH 30
#define BAR_DELAY 0.25     // seconds before the bar first shows
#define BAR_INTERVAL 0.025 // seconds between its updates
#define ERASE_LINE "\r\033[K"

double cli_now(void) {
    struct timespec clock;
    (void)clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
}

/* ---- The progress bar ---- */

static bool bar_shows;
static double bar_due; // when it may next be drawn

static void erase_bar(void) {
    if (bar_shows) (void)fputs(ERASE_LINE, stderr);
    bar_shows = false;
}

void cli_progress_reset(void) {
    bar_due = cli_now() + BAR_DELAY;
    erase_bar();
}

void cli_progress(const char *stage, double fraction) {
    TLI_ASSERT(stage);
    const double now = cli_now();
    if (now < bar_due) return;
    bar_due = now + BAR_INTERVAL;
    if (!isatty(STDERR_FILENO)) return;

    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < fraction * BAR_WIDTH ? '#' : '.';
    (void)fprintf(stderr, ERASE_LINE "[%s] %3.0f%% %s", bar, 100 * fraction, stage);
    bar_shows = true;
}

/* ---- Output ---- */

const char *cli_plural(unsigned long long count) {
    return count == 1 ? "" : "s";
}

bool cli_starts_with_c1_control(const char *text, size_t size) {
    return size >= 2 && (unsigned char)text[0] == 0xc2 && (unsigned char)text[1] < 0xa0;
}

// Whether the text starts with a control character of ASCII other than a tab or a line end.
static bool starts_with_ascii_control(const char *text, size_t size) {
    TLI_ASSERT(size > 0);
    if (text[0] == '\t' || text[0] == '\n') return false;
    if (text[0] == '\r' && size >= 2 && text[1] == '\n') return false;
    return (unsigned char)text[0] < ' ' || text[0] == 0x7f;
}

// Shows control characters as escapes, since text from a database must not drive the user's terminal.
static void write_escaped(FILE *out, const char *text, size_t size) {
    size_t at = 0;
    while (at < size) {
        if (cli_starts_with_c1_control(text + at, size - at)) {
            (void)fprintf(out, "\\x%02x", (unsigned char)text[at + 1]);
            at += 2;
        } else if (starts_with_ascii_control(text + at, size - at)) {
            (void)fprintf(out, "\\x%02x", (unsigned char)text[at]);
            at++;
        } else {
            (void)fputc(text[at], out);
            at++;
        }
    }
}

void cli_write(const void *text, size_t size) {
    TLI_ASSERT(text || size == 0);
    static int is_terminal = -1; // not yet known
    if (is_terminal < 0) is_terminal = isatty(STDOUT_FILENO);
    erase_bar();
    if (is_terminal) {
        write_escaped(stdout, text, size);
    } else if (size > 0) {
        (void)fwrite(text, 1, size, stdout);
    }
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
    erase_bar();
    (void)fflush(stdout);
    (void)fputs("taula: ", stderr);
    write_escaped(stderr, text, strlen(text));
    (void)fputs("\n", stderr);
}

int cli_report(tl_status status) {
    if (status == TL_OK) return CLI_DONE;
    cli_say("%s", tl_last_error());
    return CLI_FAILED;
}

/* ---- Input ---- */

tl_status cli_read_all(FILE *stream, const char *name, tli_string *bytes) {
    while (tli_string_room(bytes, BUFSIZ)) {
        const size_t count = fread(bytes->data + bytes->count, 1, BUFSIZ, stream);
        if (count == 0) break;
        bytes->count += count;
    }
    if (ferror(stream)) return TLI_FAIL(TL_ERR_IO, "cannot read %s: %s", name, strerror(errno));
    (void)tli_string_text(bytes); // adds the NUL
    return tli_string_status(bytes);
}

// Criterion lets a test that leaks pass, unless the sanitizer aborts.
const char *__asan_default_options(void);

const char *__asan_default_options(void) {
    return "abort_on_error=1";
}

// libxlsxwriter 1.1.4 copies a drop-down's formula twice, and loses those few bytes.
const char *__lsan_default_suppressions(void);

const char *__lsan_default_suppressions(void) {
    return "leak:lxw_strdup\n";
}

// The benchmark's command line. test/bench/run builds and starts it.
#include <cstdio>
#include <cstdlib>
#include <sstream>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "harness.hpp"

static const char *const usage = R"(usage: test/bench/run [OPTION]...
  --suite NAME,...     which of table, queries, terms, writes, links, scene, store, pauses, grids, growth,
                       sql and inspector to run
  --rows N,...         numbers of rows, entities or cells (default: each suite's own)
  --width 16,64        row sizes in bytes
  --peers NAME,...     which peers to run, by their column names
  --rounds N           samples behind each median
  --pages own          each contender allocates as it does out of the box (default)
  --pages small        no huge pages for anyone (Linux)
  --pages huge         the peers' large blocks get huge pages too (Linux)
)";

[[noreturn]] static void refuse(const std::string &why) {
    std::fprintf(stderr, "bench: %s\n%s", why.c_str(), usage);
    std::exit(2);
}

static std::vector<std::string> words(const std::string &list) {
    std::vector<std::string> found;
    std::istringstream stream(list);
    for (std::string word; std::getline(stream, word, ',');)
        found.push_back(word);
    return found;
}

static std::vector<size_t> numbers(const std::string &list) {
    std::vector<size_t> found;
    for (const auto &word : words(list)) {
        char *end = nullptr;
        const long long number = std::strtoll(word.c_str(), &end, 10);
        if (*end || number <= 0) refuse("'" + word + "' is not a positive number");
        found.push_back(static_cast<size_t>(number));
    }
    if (found.empty()) refuse("a number is missing");
    return found;
}

static void choose_pages(const std::string &mode) {
    options.huge_peers = mode == "huge";
    if (mode == "own" || mode == "huge") return;
#ifdef __linux__
    if (mode == "small" && prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0) return;
#endif
    refuse("cannot use --pages " + mode);
}

static void apply(const std::string &option, const std::string &value) {
    if (option == "--suite") {
        options.suites = words(value);
    } else if (option == "--rows") {
        options.sizes = numbers(value);
    } else if (option == "--width") {
        options.widths = numbers(value);
    } else if (option == "--peers") {
        options.contenders = words(value);
    } else if (option == "--rounds") {
        options.rounds = static_cast<int>(numbers(value)[0]);
    } else if (option == "--pages") {
        choose_pages(value);
    } else {
        refuse("unknown option " + option);
    }
}

int main(int argc, char **argv) {
    const std::map<std::string, void (*)(), std::greater<>> suites = {
        {"table", run_table_suite},         {"queries", run_query_suite}, {"terms", run_term_suite},
        {"links", run_link_suite},          {"store", run_store_suite},   {"pauses", run_pause_suite},
        {"grids", run_grid_suite},          {"sql", run_sql_suite},       {"writes", run_write_suite},
        {"inspector", run_inspector_suite}, {"scene", run_scene_suite},   {"growth", run_growth_suite}};
    for (int i = 1; i < argc; i += 2) {
        if (std::string(argv[i]) == "--help") return std::fputs(usage, stdout) < 0;
        if (i + 1 == argc) refuse(std::string(argv[i]) + " needs a value");
        apply(argv[i], argv[i + 1]);
    }
    for (const auto &name : options.suites)
        if (!suites.count(name)) refuse("no suite is named " + name);
    for (size_t width : options.widths)
        if (width != 16 && width != 64) refuse("--width is 16 or 64");

    std::puts(
        "Medians. Taula's column is absolute; a peer's is its figure over Taula's, so above 1x Taula wins.");
    tl_id_seed(1);
    for (const auto &[name, run] : suites)
        if (options.wants_suite(name)) run();
    return 0;
}

// What every benchmark shares: options, timing, checked results and the report.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include <taula/taula.h>

struct Options {
    std::vector<size_t> sizes;                   // empty: each suite's own
    std::vector<size_t> widths;                  // empty: both
    std::vector<std::string> suites, contenders; // empty: all
    int rounds = 0;                              // 0: each suite's own
    bool huge_peers = false;

    [[nodiscard]] std::vector<size_t> sizes_or(const std::vector<size_t> &usual) const {
        return sizes.empty() ? usual : sizes;
    }
    [[nodiscard]] bool wants_suite(const std::string &name) const;
    [[nodiscard]] bool wants(const std::string &contender) const;
};

extern Options options;

// Ends the run if a contender gave a wrong answer.
void require(bool right, const char *what);

inline void must(tl_status status) {
    if (status != TL_OK) require(false, tl_last_error());
}

// Makes the compiler forget what it knows about memory, so that it cannot merge or skip repeated work.
inline void clobber() {
    asm volatile("" ::: "memory");
}

inline double now_ns() {
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

// Each piece of work is compiled as a function of its own, whoever the contender is.
template <class Work>
[[gnu::noinline]] double time_ns(Work &&work) {
    const double start = now_ns();
    clobber();
    work();
    clobber();
    return now_ns() - start;
}

// A virtual machine may hand its free memory back to the host, which makes the next first touch of a page
// many times dearer for whichever contender comes next. Touching and freeing that much before a sample evens
// this out.
void warm_free_memory(size_t bytes);

// What the process has in memory, once the heap has given back what is free. 0 where that cannot be told.
size_t resident_bytes();

std::vector<tl_id> random_ids(size_t count);

// Samples by work and contender, printed as a Markdown table of medians: Taula's own, and each peer's over
// it.
class Report {
public:
    explicit Report(std::string title) : title(std::move(title)) {}
    void add(const std::string &work, const std::string &contender, double value);
    void print() const;

private:
    std::string title;
    std::vector<std::string> works, peers;
    std::map<std::pair<std::string, std::string>, std::vector<double>> samples;
};

std::string with_commas(size_t number);

template <class Script>
struct Contender {
    const char *name;
    void (*sample)(const Script &, Report &, const std::string &name); // null: not installed
    bool slow = false;                                                 // runs in every fourth round
};

template <class Script>
void name_missing(const std::vector<Contender<Script>> &contenders) {
    for (const auto &contender : contenders)
        if (!contender.sample) std::printf("\nSkipped, not installed: %s\n", contender.name);
}

// Each round samples every contender once, so that a slow spell of the machine falls on all of them.
template <class Script>
void interleave(const std::string &title, const std::vector<Contender<Script>> &contenders,
                const Script &script, int rounds) {
    Report report(title);
    for (int round = 0; round < (options.rounds ? options.rounds : rounds); round++)
        for (const auto &contender : contenders)
            if (contender.sample && options.wants(contender.name) && (!contender.slow || round % 4 == 0))
                contender.sample(script, report, contender.name);
    report.print();
}

tl_table *add_attribute(tl_db *db, const std::string &name, size_t size);
// Writes the first table and reads the others.
tl_query *query_of(tl_db *db, const std::vector<tl_table *> &tables);

// The peers' allocator: malloc, with the bytes counted, and huge pages on request.
extern size_t peer_bytes;
void *peer_alloc(size_t size);
void peer_free(void *block, size_t size);

// For Taula, where its bytes are measured: adds to peer_bytes.
tl_allocator counting_allocator();

template <class T>
struct PeerAllocator {
    using value_type = T;
    PeerAllocator() = default;
    template <class U>
    PeerAllocator(const PeerAllocator<U> & /*other*/) {}
    T *allocate(size_t count) { return static_cast<T *>(peer_alloc(count * sizeof(T))); }
    void deallocate(T *block, size_t count) { peer_free(block, count * sizeof(T)); }
    friend bool operator==(const PeerAllocator & /*a*/, const PeerAllocator & /*b*/) { return true; }
};

void run_table_suite();
void run_query_suite();
void run_write_suite();
void run_term_suite();
void run_link_suite();
void run_scene_suite();
void run_store_suite();
void run_pause_suite();
void run_grid_suite();
void run_growth_suite();
void run_sql_suite();
void run_inspector_suite();

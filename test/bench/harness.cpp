#include "harness.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include <sys/mman.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

Options options;
size_t peer_bytes;

static bool listed(const std::vector<std::string> &list, const std::string &name) {
    return std::find(list.begin(), list.end(), name) != list.end();
}

bool Options::wants_suite(const std::string &name) const {
    return suites.empty() || listed(suites, name);
}

bool Options::wants(const std::string &contender) const {
    return contenders.empty() || contender == "Taula" || listed(contenders, contender);
}

void require(bool right, const char *what) {
    if (right) return;
    std::fprintf(stderr, "bench: wrong result: %s\n", what);
    std::exit(1);
}

static void ask_for_huge_pages([[maybe_unused]] void *block, [[maybe_unused]] size_t size) {
#ifdef MADV_HUGEPAGE
    madvise(block, size, MADV_HUGEPAGE);
#endif
}

void warm_free_memory(size_t bytes) {
    void *block = mmap(nullptr, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(block != MAP_FAILED, "out of memory");
    ask_for_huge_pages(block, bytes);
    for (size_t at = 0; at < 2 * bytes; at += 4096)
        static_cast<volatile char *>(block)[at] = 1;
    munmap(block, 2 * bytes);
}

size_t resident_bytes() {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    size_t mapped = 0, resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

std::vector<tl_id> random_ids(size_t count) {
    std::vector<tl_id> ids(count);
    std::generate(ids.begin(), ids.end(), tl_id_new);
    return ids;
}

std::string with_commas(size_t number) {
    std::string text = std::to_string(number);
    for (size_t at = text.size(); at > 3; at -= 3)
        text.insert(at - 3, 1, ',');
    return text;
}

void Report::add(const std::string &work, const std::string &contender, double value) {
    if (!listed(works, work)) works.push_back(work);
    if (contender != "Taula" && !listed(peers, contender)) peers.push_back(contender);
    samples[{work, contender}].push_back(value);
}

static double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

static int decimals(double value) {
    if (value < 10) return 2;
    return value < 100 ? 1 : 0;
}

void Report::print() const {
    std::printf("\n### %s\n\n| Work | Taula |", title.c_str());
    std::string rule = "|---|--:|";
    for (const auto &peer : peers) {
        std::printf(" %s |", peer.c_str());
        rule += "--:|";
    }
    std::printf("\n%s\n", rule.c_str());
    for (const auto &work : works) {
        const double ours = median(samples.at({work, "Taula"}));
        std::printf("| %s | %.*f |", work.c_str(), decimals(ours), ours);
        for (const auto &peer : peers) {
            const auto found = samples.find({work, peer});
            if (found != samples.end()) {
                const double ratio = median(found->second) / ours;
                std::printf(" %.*fx", decimals(ratio), ratio);
            }
            std::printf(" |");
        }
        std::printf("\n");
    }
    std::fflush(stdout);
}

void *peer_alloc(size_t size) {
    constexpr size_t huge_page = size_t{2} << 20;
    peer_bytes += size;
    void *block = nullptr;
    if (options.huge_peers && size >= huge_page) {
        size = (size + huge_page - 1) / huge_page * huge_page;
        block = std::aligned_alloc(huge_page, size);
        ask_for_huge_pages(block, size);
    } else {
        block = std::malloc(size);
    }
    require(block != nullptr, "out of memory");
    return block;
}

void peer_free(void *block, size_t size) {
    peer_bytes -= size;
    std::free(block);
}

tl_allocator counting_allocator() {
    const auto resize = [](void * /*ctx*/, void *block, size_t old_size, size_t new_size, size_t align) {
        void *fresh = new_size ? std::aligned_alloc(align, (new_size + align - 1) / align * align) : nullptr;
        if (block && fresh) std::memcpy(fresh, block, std::min(old_size, new_size));
        peer_bytes += new_size - old_size;
        std::free(block);
        return fresh;
    };
    return {resize, nullptr};
}

tl_table *add_attribute(tl_db *db, const std::string &name, size_t size) {
    tl_table_desc desc = {};
    desc.name = name.c_str();
    desc.size = size;
    return tl_db_add_attribute(db, &desc);
}

tl_query *query_of(tl_db *db, const std::vector<tl_table *> &tables) {
    std::vector<tl_term> terms(tables.size());
    for (size_t i = 0; i < tables.size(); i++)
        terms[i].table = tables[i];
    terms[0].access = TL_WRITE;
    return tl_query_new(db, terms.data(), terms.size());
}

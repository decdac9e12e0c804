// The longest single call while a table or a database grows, and the longest flush with a journal.
#include <algorithm>
#include <filesystem>
#include <random>

#include <unistd.h>

#include "harness.hpp"

namespace {

constexpr size_t changes_per_frame = 1000;

using Script = std::vector<tl_id>;

struct Row {
    uint64_t key, value;
};

Row row_of(const tl_id &id) {
    return {id.hi, id.lo};
}

// Calls `call` with each number below `count`, and returns the longest of those calls in microseconds.
template <class Call>
double worst_us(size_t count, Call call) {
    double worst = 0, before = now_ns();
    for (size_t i = 0; i < count; i++) {
        call(i);
        const double after = now_ns();
        worst = std::max(worst, after - before);
        before = after;
    }
    return worst / 1000;
}

void require_rows(const tl_table *table, const Script &ids) {
    require(tl_table_count(table) == ids.size(), "the count of rows");
    for (const tl_id &id : ids) {
        const auto *row = static_cast<const Row *>(tl_table_get(table, id));
        require(row && row->key == id.hi, "a row");
    }
}

double worst_insert(tl_table *table, const Script &ids) {
    warm_free_memory(100 * ids.size());
    const double worst = worst_us(ids.size(), [&](size_t i) {
        const Row row = row_of(ids[i]);
        must(tl_table_insert(table, ids[i], &row));
    });
    require_rows(table, ids);
    return worst;
}

double worst_standalone_insert(const Script &ids, const tl_allocator &allocator) {
    tl_table_desc desc = {};
    desc.size = sizeof(Row);
    desc.allocator = allocator;
    tl_table *table = tl_table_new(&desc);
    const double worst = worst_insert(table, ids);
    tl_table_free(table);
    return worst;
}

double worst_indexed_insert(const Script &ids) {
    tl_field fields[2] = {};
    fields[0].name = "key";
    fields[0].key = true;
    fields[1].name = "value";
    for (tl_field &field : fields)
        field.type = TL_U64;
    tl_table_desc desc = {};
    desc.name = "items";
    desc.fields = fields;
    desc.field_count = 2;
    tl_db *db = tl_db_new(nullptr);
    tl_table *table = tl_db_add_table(db, &desc);
    const tl_index_desc by_value = {"value", false, true, nullptr};
    require(tl_table_add_index(table, &by_value) != nullptr, tl_last_error());
    const double worst = worst_insert(table, ids);
    tl_db_free(db);
    return worst;
}

// Entities get two queried attributes, with a flush after every frame's worth, and then an edge each.
void sample_entities(const Script &ids, Report &report, const std::string &name) {
    tl_db *db = tl_db_new(nullptr);
    const std::vector<tl_table *> tables = {add_attribute(db, "a", sizeof(Row)),
                                            add_attribute(db, "b", sizeof(Row))};
    require(query_of(db, tables) != nullptr, tl_last_error());
    warm_free_memory(300 * ids.size());
    double spawn = 0, flush = 0;
    for (size_t first = 0; first < ids.size(); first += changes_per_frame) {
        const auto spawn_one = [&](size_t i) {
            const tl_id id = ids[first + i];
            const Row row = row_of(id);
            must(tl_entity_insert(db, id));
            for (tl_table *table : tables)
                must(tl_table_insert(table, id, &row));
        };
        spawn = std::max(spawn, worst_us(std::min(changes_per_frame, ids.size() - first), spawn_one));
        flush = std::max(flush, time_ns([db] { must(tl_db_flush(db)); }) / 1000);
    }
    for (const tl_table *table : tables)
        require_rows(table, ids);
    report.add("spawn with two attributes", name, spawn);
    report.add("flush after 1,000 spawns", name, flush);

    tl_link_desc desc = {};
    desc.name = "parent";
    tl_link *link = tl_db_add_link(db, &desc);
    report.add("link add", name,
               worst_us(ids.size(), [&](size_t i) { must(tl_link_add(link, ids[i], ids[i / 2])); }));
    require(tl_table_count(tl_link_table(link)) == ids.size(), "the count of edges");
    tl_db_free(db);
}

double median_of(std::vector<double> times) {
    std::nth_element(times.begin(), times.begin() + static_cast<ptrdiff_t>(times.size() / 2), times.end());
    return times[times.size() / 2];
}

// Changes rows, frame after frame, through the whole of a checkpoint.
void sample_journal(const Script &ids, Report &report, const std::string &name) {
    namespace fs = std::filesystem;
    const fs::path folder = fs::temp_directory_path() / ("taula-pauses-" + std::to_string(getpid()));
    fs::create_directory(folder);
    const std::string file = folder / "world.taula";
    tl_db *db = tl_db_new(nullptr);
    tl_table *table = add_attribute(db, "a", sizeof(Row));
    for (const tl_id &id : ids) {
        const Row row = row_of(id);
        must(tl_entity_insert(db, id));
        must(tl_table_insert(table, id, &row));
    }
    must(tl_db_open_journal(db, file.c_str(), nullptr));

    std::mt19937_64 random(ids.size());
    uint64_t sum = 0; // of the values
    for (const tl_id &id : ids)
        sum += row_of(id).value;
    double set = 0;
    const auto play_frame = [&] {
        for (size_t i = 0; i < changes_per_frame; i++) {
            const tl_id id = ids[random() % ids.size()];
            const Row row = {id.hi, random()};
            sum += row.value - static_cast<const Row *>(tl_table_get(table, id))->value;
            set = std::max(set, time_ns([&] { must(tl_table_set(table, id, &row)); }) / 1000);
        }
        return time_ns([db] { must(tl_db_flush(db)); }) / 1000;
    };

    // A checkpoint has a temporary file from its first flush until it replaces the file.
    const std::string draft = file + ".saving-next";
    std::vector<double> appending, checkpointing;
    while (!fs::exists(draft))
        appending.push_back(play_frame());
    checkpointing.push_back(appending.back());
    appending.pop_back();
    set = 0;
    const uintmax_t journal_size = fs::file_size(file + ".journal");
    while (fs::exists(draft))
        checkpointing.push_back(play_frame());
    require(fs::file_size(file + ".journal") < journal_size, "a shorter journal");
    // It then frees the old files, which takes fewer frames than this.
    for (size_t left = checkpointing.size() / 2; left; left--)
        checkpointing.push_back(play_frame());

    report.add("flush of 1,000 changes to the journal, synced", name,
               *std::max_element(appending.begin(), appending.end()));
    report.add("the same, with a checkpoint", name,
               *std::max_element(checkpointing.begin(), checkpointing.end()));
    report.add("what a checkpoint adds to the median flush", name,
               median_of(checkpointing) - median_of(appending));
    report.add("set during a checkpoint", name, set);
    tl_db_free(db);

    db = tl_db_new(nullptr);
    must(tl_db_load(db, file.c_str()));
    table = tl_db_find_table(db, "a");
    require_rows(table, ids);
    for (const tl_id &id : ids)
        sum -= static_cast<const Row *>(tl_table_get(table, id))->value;
    require(sum == 0, "the values that were saved");
    tl_db_free(db);
    fs::remove_all(folder);
}

void sample(const Script &ids, Report &report, const std::string &name) {
    report.add("insert into a standalone table", name, worst_standalone_insert(ids, {}));
    report.add("the same, with the program's allocator", name,
               worst_standalone_insert(ids, counting_allocator()));
    report.add("insert with a key and an ordered index", name, worst_indexed_insert(ids));
    sample_entities(ids, report, name);
    sample_journal(ids, report, name);
}

} // namespace

void run_pause_suite() {
    for (size_t rows : options.sizes_or({1000000, 10000000}))
        interleave<Script>("The longest call (us), up to " + with_commas(rows) + " rows", {{"Taula", sample}},
                           random_ids(rows), rows > 1000000 ? 3 : 5);
}

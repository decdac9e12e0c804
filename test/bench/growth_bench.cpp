// Work whose cost could grow with its square, each at a size N and at ten times that.
#include <algorithm>
#include <memory>
#include <random>

#include "harness.hpp"
#if defined(HAVE_SQLITE) && defined(HAVE_TAULA_SQL)
#include <taula/sql.h>

#include "sqlite.hpp"
#endif

namespace {

using Database = std::unique_ptr<tl_db, decltype(&tl_db_free)>;

Database new_database(bool counted = false) {
    tl_db_desc desc = {};
    if (counted) desc.allocator = counting_allocator();
    return {tl_db_new(&desc), tl_db_free};
}

std::vector<tl_id> add_entities(tl_db *db, size_t count) {
    std::vector<tl_id> ids = random_ids(count);
    for (const tl_id &id : ids)
        must(tl_entity_insert(db, id));
    return ids;
}

tl_field field_of(const char *name, tl_type type) {
    tl_field field = {};
    field.name = name;
    field.type = type;
    return field;
}

tl_table *add_table(tl_db *db, const std::vector<tl_field> &fields) {
    tl_table_desc desc = {};
    desc.name = "rows";
    desc.fields = fields.data();
    desc.field_count = fields.size();
    tl_table *table = tl_db_add_table(db, &desc);
    require(table, tl_last_error());
    return table;
}

tl_link *add_link(tl_db *db, const std::string &name, bool acyclic = false) {
    tl_link_desc desc = {};
    desc.name = name.c_str();
    desc.acyclic = acyclic;
    return tl_db_add_link(db, &desc);
}

// A figure for each of some kinds of work, by name.
using Figures = std::vector<std::pair<std::string, double>>;

double per(double total, size_t count) {
    return total / static_cast<double>(count);
}

std::vector<tl_table *> add_tags(tl_db *db, size_t count) {
    std::vector<tl_table *> tags(count);
    for (size_t i = 0; i < count; i++)
        tags[i] = add_attribute(db, "tag " + std::to_string(i), 0);
    return tags;
}

Figures tables_on_one_entity(size_t count) {
    const Database db = new_database(true);
    std::vector<tl_table *> tags = add_tags(db.get(), count);
    std::shuffle(tags.begin(), tags.end(), std::mt19937_64(count));
    const tl_id id = add_entities(db.get(), 1)[0];
    const size_t before = peer_bytes;
    const double time = time_ns([&] {
        for (tl_table *tag : tags)
            must(tl_table_set(tag, id, nullptr));
    });
    require(tl_entity_archetype(db.get(), id)->table_count == count, "tables on one entity");
    return {{"tables on one entity, in random order: ns a row", per(time, count)},
            {"the same: bytes a row", per(static_cast<double>(peer_bytes - before), count)}};
}

// Each entity has a random half of the tags. Nothing is flushed.
Figures many_queried_tags(size_t count) {
    const Database db = new_database(true);
    const std::vector<tl_table *> tags = add_tags(db.get(), 64);
    for (size_t i = 0; i < tags.size(); i++)
        query_of(db.get(), {tags[i], tags[(i + 1) % tags.size()]});
    const std::vector<tl_id> ids = add_entities(db.get(), count);
    const size_t before = peer_bytes;
    const double time = time_ns([&] {
        std::mt19937_64 random(count);
        for (const tl_id &id : ids) {
            const uint64_t has = random();
            for (size_t i = 0; i < tags.size(); i++)
                if (has >> i & 1) must(tl_table_set(tags[i], id, nullptr));
        }
    });
    const size_t archetypes = tl_table_count(tl_db_find_table(db.get(), "$archetypes"));
    return {{"64 queried tags: ns an entity", per(time, count)},
            {"the same: bytes an entity", per(static_cast<double>(peer_bytes - before), count)},
            {"the same: archetypes an entity", per(static_cast<double>(archetypes), count)}};
}

Figures ordered_rows(size_t count) {
    const Database db = new_database(true);
    tl_table_desc desc = {};
    desc.name = "rows";
    desc.ordered = true;
    tl_table *table = tl_db_add_table(db.get(), &desc);
    require(table, tl_last_error());
    std::vector<tl_id> ids = random_ids(count);
    const double insert = time_ns([&] {
        for (size_t i = 0; i < count; i++)
            must(tl_table_insert_before(table, ids[i], nullptr, i ? ids[0] : tl_id_nil()));
    });
    std::mt19937_64 random(count);
    const double move = time_ns([&] {
        for (const tl_id &id : ids)
            must(tl_table_move(table, id, ids[random() % count]));
    });
    const double find = time_ns([&] {
        for (const tl_id &id : ids)
            require(tl_id_equal(tl_table_id_at(table, tl_table_position(table, id)), id), "a row's position");
    });
    const double list =
        time_ns([&] { require(tl_table_list(table, 0, ids.data(), count) == count, "rows"); });
    std::shuffle(ids.begin(), ids.end(), random);
    const double remove = time_ns([&] {
        for (const tl_id &id : ids)
            must(tl_table_remove(table, id));
    });
    return {{"ordered table: ns an insert at one place", per(insert, count)},
            {"the same: ns a move", per(move, count)},
            {"the same: ns for a position and the row at it", per(find, count)},
            {"the same: ns a row, listing all", per(list, count)},
            {"the same: ns a removal", per(remove, count)}};
}

Figures append_to_list(size_t count) {
    const Database db = new_database(true);
    tl_field list = field_of("list", TL_I32);
    list.list = true;
    tl_table *table = add_table(db.get(), {list});
    tl_id id;
    must(tl_table_add(table, nullptr, &id));
    const size_t before = peer_bytes;
    must(tl_db_begin(db.get(), "Append"));
    const double time = time_ns([&] {
        for (size_t i = 0; i < count; i++)
            must(tl_table_set_value(table, id, ("list[" + std::to_string(i) + "]").c_str(), tl_uint(i)));
    });
    const size_t held = peer_bytes - before;
    must(tl_db_commit(db.get()));
    require(static_cast<const tl_list *>(tl_table_get(table, id))->count == count, "the list has every item");
    return {
        {"N appends to a list in a transaction: bytes held an item", per(static_cast<double>(held), count)},
        {"the same: ns an item", per(time, count)}};
}

Figures observed_queries(size_t count) {
    const Database db = new_database();
    tl_table *position = add_attribute(db.get(), "position", sizeof(int));
    tl_link *parent = add_link(db.get(), "parent");
    const std::vector<tl_id> parents = add_entities(db.get(), count);
    const std::vector<tl_id> children = add_entities(db.get(), count);
    size_t events = 0;
    for (size_t i = 0; i < count; i++) {
        must(tl_link_add(parent, children[i], parents[i]));
        tl_term terms[2] = {};
        terms[0].table = position;
        terms[1].link = parent;
        terms[1].target = parents[i];
        tl_observer_desc desc = {};
        desc.query = tl_query_new(db.get(), terms, 2);
        desc.callback = [](const tl_event *, void *ctx) { ++*static_cast<size_t *>(ctx); };
        desc.ctx = &events;
        must(tl_observer_add(db.get(), &desc, nullptr));
    }
    const double time = time_ns([&] {
        for (const tl_id &child : children)
            must(tl_table_set(position, child, nullptr));
    });
    require(events == count, "each set makes one event");
    return {{"N observed queries with a target: ns a set", per(time, count)}};
}

Figures reference_columns(size_t count) {
    constexpr size_t rows = 100;
    std::vector<std::string> names(count);
    std::vector<tl_field> fields;
    for (size_t i = 0; i < count; i++) {
        names[i] = "column" + std::to_string(i);
        fields.push_back(field_of(names[i].c_str(), TL_REF));
    }
    const Database db = new_database();
    tl_table *table = add_table(db.get(), fields);
    for (const tl_id &id : random_ids(rows))
        must(tl_table_set(table, id, std::vector<tl_id>(count, id).data()));
    tl_buffer saved;
    must(tl_db_save_memory(db.get(), &saved));
    const Database loaded = new_database();
    const double time = time_ns([&] { must(tl_db_load_memory(loaded.get(), saved.data, saved.size)); });
    tl_buffer_free(&saved);
    const tl_link *last = tl_db_find_link(loaded.get(), ("rows." + names.back()).c_str());
    require(tl_table_count(tl_link_table(last)) == rows, "the references are loaded");
    return {{"loading N reference columns: ns a reference", per(time, count * rows)}};
}

// Each entity depends on 4 of the 50 before it. They are destroyed in a random order.
Figures acyclic_link(size_t count) {
    const Database db = new_database();
    tl_link *needs = add_link(db.get(), "needs", true);
    std::vector<tl_id> ids = add_entities(db.get(), count);
    std::mt19937_64 random(count);
    std::shuffle(ids.begin(), ids.end(), random);
    for (size_t i = 1; i < count; i++)
        for (int k = 0; k < 4; k++)
            must(tl_link_add(needs, ids[i], ids[i - 1 - random() % std::min<size_t>(i, 50)]));
    const size_t edges = tl_table_count(tl_link_table(needs));
    const Database copy = new_database();
    const double copying = time_ns([&] { must(tl_db_copy(copy.get(), db.get(), nullptr)); });
    require(tl_table_count(tl_link_table(tl_db_find_link(copy.get(), "needs"))) == edges,
            "the edges are copied");

    std::shuffle(ids.begin(), ids.end(), random);
    must(tl_db_begin(db.get(), "Delete"));
    for (const tl_id &id : ids)
        must(tl_entity_destroy(db.get(), id));
    must(tl_db_commit(db.get()));
    const double undoing = time_ns([&] { must(tl_db_undo(db.get())); });
    require(tl_table_count(tl_link_table(needs)) == edges, "the edges come back");
    return {{"N entities in an acyclic link: ns an edge to undo their deletion", per(undoing, edges)},
            {"the same: ns an edge to copy them", per(copying, edges)}};
}

Figures links_on_one_entity(size_t count) {
    const Database db = new_database();
    const std::vector<tl_id> ids = add_entities(db.get(), 2);
    std::vector<tl_link *> links;
    for (size_t i = 0; i < count; i++)
        links.push_back(add_link(db.get(), "link" + std::to_string(i)));
    const double adding = time_ns([&] {
        for (tl_link *link : links)
            must(tl_link_add(link, ids[0], ids[1]));
    });
    size_t found = 0;
    const double reading = time_ns([&] {
        for (const tl_link *link : links)
            found += tl_id_equal(tl_link_target(link, ids[0]), ids[1]);
    });
    require(found == count, "every link has its target");
    return {{"N links on one entity: ns to add an edge", per(adding, count)},
            {"the same: ns to read a target", per(reading, count)}};
}

Figures common_key(size_t count) {
    constexpr size_t look_ups = 200;
    const Database db = new_database();
    tl_table *table = add_table(db.get(), {field_of("kind", TL_I32)});
    tl_index_desc desc = {};
    desc.fields = "kind";
    tl_index *index = tl_table_add_index(table, &desc);
    for (const tl_id &id : random_ids(count))
        must(tl_table_set(table, id, nullptr));
    const tl_value key = tl_int(0);
    const double finding = time_ns([&] {
        tl_id ids[10];
        for (size_t i = 0; i < look_ups; i++)
            require(tl_index_find_all(index, &key, ids, 10) == count, "every row has the key");
    });
    Figures figures = {{"N rows with one key: ns for the first 10", per(finding, look_ups)}};
#if defined(HAVE_SQLITE) && defined(HAVE_TAULA_SQL)
    Sqlite sqlite("SELECT 1");
    sqlite.run("COMMIT");
    must(tl_sql_attach(db.get(), sqlite3_db_handle(sqlite.prepare("SELECT 1"))));
    sqlite3_stmt *first =
        sqlite.prepare("SELECT count(*) FROM (SELECT kind FROM rows WHERE kind = 0 LIMIT 10)");
    const double selecting = time_ns([&] {
        for (size_t i = 0; i < look_ups; i++)
            require(Sqlite::start(first) == SQLITE_ROW && sqlite3_column_int(first, 0) == 10, "SQL finds 10");
    });
    figures.emplace_back("the same in SQL, with LIMIT 10", per(selecting, look_ups));
#endif
    return figures;
}

Figures pointers_and_transactions(size_t count) {
    struct Row {
        size_t turn;
        char rest[16 - sizeof(size_t)];
    };
    const size_t turns = std::min<size_t>(count, 1000);
    const Database db = new_database();
    tl_table *table = add_attribute(db.get(), "rows", sizeof(Row));
    const std::vector<tl_id> ids = add_entities(db.get(), count);
    must(tl_table_set_many(table, ids.data(), count, nullptr));
    const double beginning = time_ns([&] {
        for (size_t turn = 0; turn < turns; turn++) {
            auto *row = static_cast<Row *>(tl_table_get_mut(table, ids[turn]));
            must(tl_db_begin(db.get(), nullptr));
            row->turn = 1;
            must(tl_db_rollback(db.get()));
            require(row->turn == 0, "a rollback takes the write back");
        }
    });
    must(tl_db_begin(db.get(), nullptr));
    auto *rows = static_cast<Row *>(tl_table_rows_mut(table));
    const double nesting = time_ns([&] {
        for (size_t turn = 0; turn < turns; turn++) {
            must(tl_db_begin(db.get(), nullptr));
            rows[turn].turn = 1;
            must(tl_db_commit(db.get()));
        }
    });
    must(tl_db_rollback(db.get()));
    require(rows[turns - 1].turn == 0, "a rollback takes the inner transactions back");
    return {{"N unwatched rows: ns for get_mut and a transaction", per(beginning, turns)},
            {"pointers to all N rows: ns for an inner transaction", per(nesting, turns)}};
}

struct Work {
    Figures (*run)(size_t count);
    size_t size;
};

// The median of each figure.
Figures measure(const Work &work, size_t size) {
    std::vector<Figures> rounds(static_cast<size_t>(options.rounds ? options.rounds : 5));
    for (Figures &round : rounds)
        round = work.run(size);
    Figures medians = rounds[0];
    for (size_t i = 0; i < medians.size(); i++) {
        std::sort(rounds.begin(), rounds.end(),
                  [i](const Figures &a, const Figures &b) { return a[i].second < b[i].second; });
        medians[i] = rounds[rounds.size() / 2][i];
    }
    return medians;
}

void print(const Work &work, size_t size) {
    const Figures small = measure(work, size);
    const Figures large = measure(work, 10 * size);
    for (size_t i = 0; i < small.size(); i++)
        std::printf("| %s | %s | %.0f | %.0f | %.1fx |\n", small[i].first.c_str(), with_commas(size).c_str(),
                    small[i].second, large[i].second, large[i].second / small[i].second);
    std::fflush(stdout);
}

} // namespace

void run_growth_suite() {
    const Work works[] = {
        {append_to_list, 2000},    {observed_queries, 500},    {reference_columns, 100},
        {acyclic_link, 1000},      {links_on_one_entity, 500}, {tables_on_one_entity, 500},
        {many_queried_tags, 2000}, {common_key, 10000},        {pointers_and_transactions, 100000},
        {ordered_rows, 100000}};
    std::printf("\n### Growth\n\n| Work | N | At N | At 10N | Ratio |\n|---|--:|--:|--:|--:|\n");
    for (const Work &work : works)
        for (size_t size : options.sizes_or({work.size}))
            print(work, std::min(size, work.size)); // some would pass a limit, or take hours
}

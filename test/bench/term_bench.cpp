// "Any of" groups and disabled entities, against what a program would write without them.
#include <random>

#include "harness.hpp"

namespace {

constexpr size_t frames = 20;
constexpr size_t row_size = 16;

// Each frame changes one entity in a hundred.
struct Script {
    std::vector<tl_id> ids;
    std::vector<std::vector<size_t>> changes;

    explicit Script(size_t count) : ids(random_ids(count)), changes(frames) {
        std::mt19937_64 random(count);
        for (auto &frame : changes)
            for (size_t i = 0; i <= count / 100; i++)
                frame.push_back(random() % count);
    }
};

// Every entity has a body, and rows hold the number of their entity.
class World {
public:
    explicit World(const Script &played) : script(played) {
        for (size_t n = 0; n < script.ids.size(); n++) {
            must(tl_entity_insert(db, script.ids[n]));
            give(body, n);
        }
    }
    World(const World &) = delete;
    World &operator=(const World &) = delete;
    ~World() { tl_db_free(db); }

    void give(tl_table *table, size_t n) const {
        const uint64_t row[row_size / sizeof(uint64_t)] = {n + 1};
        must(tl_table_set(table, script.ids[n], row));
    }

    void toggle(tl_table *table, size_t n) const {
        if (tl_table_has(table, script.ids[n])) {
            must(tl_table_remove(table, script.ids[n]));
        } else {
            give(table, n);
        }
    }

    // Nanoseconds an entity for a frame: the changes, a flush, and a loop that sums the first column there
    // is.
    template <class Change, class Counts>
    double time_frames(tl_query *query, Change change, Counts counts) const {
        (void)sum_of(query);
        must(tl_db_pack(db));
        (void)sum_of(query);
        uint64_t sum = 0;
        const double time = time_ns([&] {
            for (const auto &frame : script.changes) {
                for (size_t n : frame)
                    change(n);
                must(tl_db_flush(db));
                sum = sum_of(query);
            }
        });
        uint64_t expected = 0;
        for (size_t n = 0; n < script.ids.size(); n++)
            if (counts(script.ids[n])) expected += n + 1;
        require(sum == expected, "the sum over a query's matches");
        return time / static_cast<double>(frames * script.ids.size());
    }

    const Script &script;
    tl_db *db = tl_db_new(nullptr);
    tl_table *body = add_attribute(db, "body", row_size);
    tl_table *sprite = add_attribute(db, "sprite", row_size);
    tl_table *mesh = add_attribute(db, "mesh", row_size);
    tl_table *asleep = add_attribute(db, "asleep", 0);

private:
    static uint64_t sum_of(tl_query *query) {
        uint64_t sum = 0;
        for (tl_iter it = tl_query_iter(query); tl_iter_next(&it);) {
            const auto *rows = static_cast<const uint64_t *>(it.columns[0] ? it.columns[0] : it.columns[1]);
            for (size_t i = 0; rows && i < it.count; i++)
                sum += rows[i * (row_size / sizeof *rows)];
        }
        return sum;
    }
};

// One entity in `spacing` has a sprite, and as many have a mesh.
double time_either(const Script &script, size_t spacing, bool built_in) {
    const World world(script);
    for (size_t n = 0; n < script.ids.size(); n++) {
        if (n % spacing == 0) world.give(world.sprite, n);
        if (n / spacing % spacing == 0) world.give(world.mesh, n);
    }
    tl_term terms[2] = {};
    terms[0].table = world.sprite;
    terms[1].table = world.mesh;
    for (tl_term &term : terms) {
        term.any_of = built_in ? 1 : 0;
        term.optional = !built_in;
    }
    return world.time_frames(
        tl_query_new(world.db, terms, 2), [&](size_t n) { world.toggle(world.sprite, n - n % spacing); },
        [&](tl_id id) { return tl_table_has(world.sprite, id) || tl_table_has(world.mesh, id); });
}

// The query is made before the first entity is disabled.
double time_disabled(const Script &script, bool built_in) {
    const World world(script);
    tl_term terms[2] = {};
    terms[0].table = world.body;
    terms[1].table = world.asleep;
    terms[1].access = TL_WITHOUT;
    tl_query *query = tl_query_new(world.db, terms, built_in ? 1 : 2);
    const auto is_in_play = [&](tl_id id) {
        return built_in ? !tl_entity_is_disabled(world.db, id) : !tl_table_has(world.asleep, id);
    };
    const auto toggle = [&](size_t n) {
        const tl_id id = script.ids[n];
        if (!built_in) return world.toggle(world.asleep, n);
        must(is_in_play(id) ? tl_entity_disable(world.db, id) : tl_entity_enable(world.db, id));
    };
    for (size_t n = 0; n < script.ids.size(); n += 2)
        toggle(n);
    return world.time_frames(query, toggle, is_in_play);
}

// By hand, a group is two optional terms, and the disabled have a tag of the program's own.
template <bool built_in>
void sample(const Script &script, Report &report, const std::string &name) {
    report.add("any of two, each on a half", name, time_either(script, 2, built_in));
    report.add("any of two, each on a hundredth", name, time_either(script, 100, built_in));
    report.add("half are disabled", name, time_disabled(script, built_in));
}

} // namespace

void run_term_suite() {
    const std::vector<Contender<Script>> contenders = {{"Taula", sample<true>}, {"by hand", sample<false>}};
    for (size_t count : options.sizes_or({100000, 1000000}))
        interleave("A frame that changes 1% of " + with_commas(count) + " entities, ns an entity", contenders,
                   Script(count), 5);
}

// Spawning, destroying and reading entities, against EnTT behind a map from ids and on its own handles.
#include <algorithm>
#include <array>
#include <random>

#ifdef HAVE_ENTT
#include <boost/unordered/unordered_flat_map.hpp>
#include <entt/entity/registry.hpp>
#endif

#include "harness.hpp"
#include "id_hash.hpp"

namespace {

constexpr const char *spawn_work = "spawn with three attributes (ns)";
constexpr const char *destroy_work = "destroy (ns)";
constexpr const char *spawn_many_work = "spawn in batches of 1,000 (ns)";
constexpr const char *respawn_many_work = "spawn again in batches, in the same memory (ns)";
constexpr const char *destroy_many_work = "destroy in batches of 1,000 (ns)";
constexpr const char *get_work = "get through a kept handle (ns)";
constexpr const char *observed_work = "observed set (ns)";
constexpr const char *toggle_work = "add or remove an attribute (ns)";

constexpr size_t batch_size = 1000, get_passes = 8, transaction_size = 100;

template <int Number>
struct Part {
    float x, y, z, w;
};
using Row = Part<0>;
constexpr Row ones = {1, 1, 1, 1};

struct Script {
    std::vector<tl_id> ids;
    std::vector<size_t> order; // a shuffle of the entities' numbers

    explicit Script(size_t count) : ids(random_ids(count)), order(count) {
        for (size_t i = 0; i < count; i++)
            order[i] = i;
        std::shuffle(order.begin(), order.end(), std::mt19937_64(count));
    }

    template <class Item>
    [[nodiscard]] std::vector<Item> shuffled(const std::vector<Item> &items) const {
        std::vector<Item> result;
        result.reserve(items.size());
        for (size_t number : order)
            result.push_back(items[number]);
        return result;
    }
};

class Timer {
public:
    Timer(const Script &script, Report &report, const std::string &name)
        : count(script.ids.size()), report(report), name(name) {}

    template <class Work>
    void each(const char *work, Work run, size_t passes = 1) const {
        report.add(work, name, time_ns(run) / static_cast<double>(count * passes));
    }

    // `run` takes the start and the length of a batch.
    template <class Work>
    void batches(const char *work, Work run) const {
        each(work, [&] {
            for (size_t start = 0; start < count; start += batch_size)
                run(start, std::min(batch_size, count - start));
        });
    }

    // `read` takes a handle, and returns its row.
    template <class Handle, class Read>
    void gets(std::vector<Handle> &handles, Read read) const {
        size_t sum = 0;
        const auto pass = [&] {
            size_t part = 0;
            for (Handle &handle : handles)
                part += static_cast<size_t>(static_cast<int>(read(handle).w));
            sum += part;
        };
        pass();
        each(
            get_work,
            [&] {
                for (size_t i = 0; i < get_passes; i++, clobber())
                    pass();
            },
            get_passes);
        require(sum == count * (get_passes + 1), "get");
    }

    // `pass` gives every entity a value, and its observer counts the `calls`. The first pass is not timed,
    // since the gets have brought some contenders' maps into the cache, and not others'.
    template <class Pass>
    void sets(const size_t &calls, Pass pass) const {
        pass(2);
        each(observed_work, [&] { pass(3); });
        require(calls == 2 * count, "observed set");
    }

    // `passes` takes a row from every entity, and then gives each one again. Likewise, it runs once untimed.
    template <class Passes>
    void toggles(Passes passes) const {
        passes();
        each(toggle_work, passes, 2);
    }

private:
    size_t count;
    Report &report;
    const std::string &name;
};

/* ---- Taula ---- */

struct World {
    tl_db *db = tl_db_new(nullptr);
    std::array<tl_table *, 3> tables = {add_attribute(db, "a", sizeof(Row)),
                                        add_attribute(db, "b", sizeof(Row)),
                                        add_attribute(db, "c", sizeof(Row))};

    World() { query_of(db, {tables[0], tables[1]}); }
    World(const World &) = delete;
    World &operator=(const World &) = delete;
    ~World() { tl_db_free(db); }

    void spawn(const std::vector<tl_id> &ids) const {
        for (const tl_id &id : ids) {
            must(tl_entity_insert(db, id));
            for (tl_table *table : tables)
                must(tl_table_set(table, id, &ones));
        }
    }

    void expect(size_t count) const {
        require(tl_entity_count(db) == count && tl_table_count(tables[2]) == count, "spawn or destroy");
    }
};

// Removes the third attribute of each entity, and then adds it again.
void time_toggles(const World &world, const Timer &timer, const std::vector<tl_id> &ids, bool transactions) {
    const auto pass = [&](auto change) {
        for (size_t start = 0; start < ids.size(); start += transaction_size) {
            if (transactions) must(tl_db_begin(world.db, nullptr));
            for (size_t i = start; i < std::min(start + transaction_size, ids.size()); i++)
                must(change(ids[i]));
            if (transactions) must(tl_db_commit(world.db));
        }
    };
    timer.toggles([&] {
        pass([&](tl_id id) { return tl_table_remove(world.tables[2], id); });
        pass([&](tl_id id) { return tl_table_set(world.tables[2], id, &ones); });
    });
    world.expect(ids.size());
}

void time_observed_sets(const World &world, const Timer &timer, const std::vector<tl_id> &ids) {
    size_t calls = 0;
    tl_observer_desc desc = {};
    desc.table = world.tables[1];
    desc.callback = [](const tl_event * /*event*/, void *ctx) { ++*static_cast<size_t *>(ctx); };
    desc.ctx = &calls;
    tl_id observer;
    must(tl_observer_add(world.db, &desc, &observer));
    timer.sets(calls, [&](float value) {
        const Row row = {value, value, value, value};
        for (const tl_id &id : ids)
            must(tl_table_set(world.tables[1], id, &row));
    });
    must(tl_observer_remove(world.db, observer));
}

void sample_singly(const Script &script, const Timer &timer) {
    const std::vector<tl_id> shuffled = script.shuffled(script.ids);
    const World world;
    timer.each(spawn_work, [&] { world.spawn(script.ids); });
    world.expect(script.ids.size());

    std::vector<tl_handle> handles(shuffled.size());
    std::transform(shuffled.begin(), shuffled.end(), handles.begin(), tl_handle_of);
    timer.gets(handles, [table = world.tables[0]](tl_handle &handle) -> const Row & {
        return *static_cast<const Row *>(tl_handle_get(table, &handle));
    });
    time_observed_sets(world, timer, shuffled);
    time_toggles(world, timer, shuffled, false);
    timer.each(destroy_work, [&] {
        for (const tl_id &id : shuffled)
            must(tl_entity_destroy(world.db, id));
    });
    world.expect(0);
}

// As EnTT does, it makes the ids. They are random ones, since a seeded generator would look each up.
void sample_batches(const Script &script, const Timer &timer) {
    const World world;
    const std::vector<Row> rows(batch_size, ones);
    const tl_column columns[] = {
        {world.tables[0], rows.data()}, {world.tables[1], rows.data()}, {world.tables[2], rows.data()}};
    std::vector<tl_id> ids(script.ids.size());
    tl_id_unseed();
    const auto spawn = [&](size_t start, size_t length) {
        must(tl_entity_create_many(world.db, &ids[start], length, columns, 3));
    };
    timer.batches(spawn_many_work, spawn);
    world.expect(ids.size());
    ids = script.shuffled(ids);
    timer.batches(destroy_many_work, [&](size_t start, size_t length) {
        must(tl_entity_destroy_many(world.db, &ids[start], length));
    });
    world.expect(0);
    timer.batches(respawn_many_work, spawn);
    world.expect(ids.size());
    tl_id_seed(1);
}

void sample_taula(const Script &script, Report &report, const std::string &name) {
    const Timer timer(script, report, name);
    warm_free_memory(script.ids.size() * 400);
    sample_singly(script, timer);
    warm_free_memory(script.ids.size() * 400);
    sample_batches(script, timer);
}

void sample_transactions(const Script &script, Report &report, const std::string &name) {
    const World world;
    world.spawn(script.ids);
    time_toggles(world, Timer(script, report, name), script.shuffled(script.ids), true);
}

/* ---- EnTT ---- */

#ifdef HAVE_ENTT
using Registry = entt::basic_registry<entt::entity, PeerAllocator<entt::entity>>;

// An entity's key is its id, and a map leads from that to its handle.
struct MappedKeys {
    using Key = tl_id;
    boost::unordered_flat_map<tl_id, entt::entity, IdHash, IdEqual,
                              PeerAllocator<std::pair<const tl_id, entt::entity>>>
        map;

    Key add(const tl_id &id, entt::entity entity) { return map.try_emplace(id, entity).first->first; }
    entt::entity find(const Key &key) { return map.find(key)->second; }
    entt::entity take(const Key &key) {
        const auto found = map.find(key);
        const entt::entity entity = found->second;
        map.erase(found);
        return entity;
    }
};

struct OwnKeys {
    using Key = entt::entity;
    static Key add(const tl_id & /*id*/, entt::entity entity) { return entity; }
    static entt::entity find(Key key) { return key; }
    static entt::entity take(Key key) { return key; }
};

void count_call(size_t &calls) {
    calls++;
}

// A spawn looks nothing up, since it has the handle that it has just made.
template <class Keys>
void sample_entt_singly(const Script &script, const Timer &timer) {
    Registry registry;
    Keys keys;
    std::vector<typename Keys::Key> made(script.ids.size());
    timer.each(spawn_work, [&] {
        for (size_t i = 0; i < made.size(); i++) {
            const entt::entity entity = registry.create();
            made[i] = keys.add(script.ids[i], entity);
            registry.emplace<Part<0>>(entity, 1.F, 1.F, 1.F, 1.F);
            registry.emplace<Part<1>>(entity, 1.F, 1.F, 1.F, 1.F);
            registry.emplace<Part<2>>(entity, 1.F, 1.F, 1.F, 1.F);
        }
    });
    made = script.shuffled(made);
    timer.gets(made, [&](auto &key) -> const Row & { return registry.get<Row>(keys.find(key)); });

    size_t calls = 0;
    registry.on_update<Part<1>>().connect<&count_call>(calls);
    timer.sets(calls, [&](float value) {
        for (const auto &key : made)
            registry.replace<Part<1>>(keys.find(key), value, value, value, value);
    });
    timer.toggles([&] {
        for (const auto &key : made)
            registry.erase<Part<2>>(keys.find(key));
        for (const auto &key : made)
            registry.emplace<Part<2>>(keys.find(key), 1.F, 1.F, 1.F, 1.F);
    });
    require(registry.storage<Part<2>>().size() == made.size(), "add or remove");
    timer.each(destroy_work, [&] {
        for (const auto &key : made)
            registry.destroy(keys.take(key));
    });
    require(registry.storage<Part<2>>().empty(), "destroy");
}

void sample_entt_mapped(const Script &script, Report &report, const std::string &name) {
    warm_free_memory(script.ids.size() * 400);
    sample_entt_singly<MappedKeys>(script, Timer(script, report, name));
}

template <int Number>
void insert_parts(Registry &registry, const entt::entity *first, size_t length) {
    static const std::vector<Part<Number>> rows(batch_size, {1, 1, 1, 1});
    registry.insert<Part<Number>>(first, first + length, rows.begin());
}

void sample_entt_own(const Script &script, Report &report, const std::string &name) {
    const Timer timer(script, report, name);
    warm_free_memory(script.ids.size() * 400);
    sample_entt_singly<OwnKeys>(script, timer);

    warm_free_memory(script.ids.size() * 400);
    Registry registry;
    std::vector<entt::entity> made(script.ids.size());
    const auto spawn = [&](size_t start, size_t length) {
        entt::entity *first = &made[start];
        registry.create(first, first + length);
        insert_parts<0>(registry, first, length);
        insert_parts<1>(registry, first, length);
        insert_parts<2>(registry, first, length);
    };
    timer.batches(spawn_many_work, spawn);
    require(registry.storage<Part<2>>().size() == made.size(), "spawn");
    made = script.shuffled(made);
    timer.batches(destroy_many_work, [&](size_t start, size_t length) {
        registry.destroy(&made[start], &made[start] + length);
    });
    require(registry.storage<Part<2>>().empty(), "destroy");
    timer.batches(respawn_many_work, spawn);
    require(registry.storage<Part<2>>().size() == made.size(), "spawn");
}
#endif

} // namespace

void run_write_suite() {
    const std::vector<Contender<Script>> contenders = {
        {"Taula", sample_taula},
#ifdef HAVE_ENTT
        {"EnTT behind a map", sample_entt_mapped},
        {"EnTT on its own handles", sample_entt_own},
#else
        {"EnTT", nullptr},
#endif
        {"Taula in transactions", sample_transactions},
    };
    name_missing(contenders);
    for (size_t count : options.sizes_or({100000, 1000000}))
        interleave("Writes: " + with_commas(count) + " entities", contenders, Script(count),
                   count < 1000000 ? 9 : 3);
}

// Entities, attributes, queries and observers against EnTT.
#include <algorithm>
#include <cstdio>
#include <span>

#include "thread_pair.hpp"
#include "worlds.hpp"

namespace {

constexpr size_t frame_changes = 100, frames = 200, busy_frames = 20, lone_changes = 100000;
constexpr const char *packed_work = "iterate, packed (ns a match)";

using TaggedWorld = TaulaWorld<0, 12>;

struct Change {
    tl_id id;
    int attribute; // -1: the second goes
};

struct Script {
    std::vector<tl_id> ids, with_second;
    std::vector<Change> adds, toggles;
    std::vector<size_t> matches; // of the first query, after each number of toggles
    size_t with_third = 0, with_all_three = 0;

    explicit Script(size_t count) : ids(random_ids(count)) {
        std::mt19937_64 random(count);
        std::vector<unsigned> has(count);
        for (size_t i = 0; i < count; i++) {
            has[i] = static_cast<unsigned>(random()) | 1;
            for (int number = 0; number < attribute_count; number++)
                if (has[i] >> number & 1) adds.push_back({ids[i], number});
            if (has[i] & 2) with_second.push_back(ids[i]);
            with_third += has[i] >> 2 & 1;
            with_all_three += (has[i] & 14) == 14;
        }
        std::shuffle(adds.begin(), adds.end(), random);
        std::shuffle(with_second.begin(), with_second.end(), random);
        matches.push_back(with_second.size());
        while (toggles.size() < frames * frame_changes + lone_changes) {
            const size_t i = random() % count;
            has[i] ^= 2;
            toggles.push_back({ids[i], has[i] & 2 ? 1 : -1});
            matches.push_back(has[i] & 2 ? matches.back() + 1 : matches.back() - 1);
        }
    }

    [[nodiscard]] size_t repeats() const { return std::max<size_t>(4, 4000000 / ids.size()); }
};

// The first attribute starts at 0 and the others at 1, so the first's total counts the visits.
template <class World>
void populate(World &world, const Script &script) {
    for (const tl_id &id : script.ids)
        world.create(id);
    for (const Change &change : script.adds)
        world.add(change.attribute, change.id, change.attribute ? 1 : 0);
}

template <class World>
void toggle(World &world, std::span<const Change> changes) {
    for (const Change &change : changes) {
        if (change.attribute < 0) {
            world.remove_second(change.id);
        } else {
            world.add(1, change.id, 1);
        }
    }
}

// The time of `work`, which must make `visits` visits.
template <class World, class Work>
double time_visits(World &world, size_t visits, Work work) {
    const double before = world.total(0), time = time_ns(work);
    require(world.total(0) - before == static_cast<double>(visits), "iterate");
    return time;
}

template <class World, class Pass>
double time_passes(World &world, const Script &script, size_t matches, Pass pass) {
    pass();
    const size_t repeats = script.repeats();
    return time_visits(world, repeats * matches,
                       [&] {
                           for (size_t i = 0; i < repeats; i++, clobber())
                               pass();
                       }) /
           static_cast<double>(repeats * matches);
}

template <class World>
double time_frames(World &world, const Script &script, size_t count, bool flush) {
    size_t visits = 0;
    for (size_t frame = 1; frame <= count; frame++)
        visits += script.matches[frame * frame_changes];
    return time_visits(world, visits,
                       [&] {
                           for (size_t frame = 0; frame < count; frame++) {
                               toggle(world, {&script.toggles[frame * frame_changes], frame_changes});
                               if (flush) world.flush();
                               world.iterate();
                           }
                       }) /
           static_cast<double>(count * 1000);
}

template <class World>
void sample_packed(const Script &script, Report &report, const std::string &name) {
    World world(false);
    const size_t matches = script.matches[0];
    populate(world, script);
    world.pack();
    report.add(packed_work, name, time_passes(world, script, matches, [&] { world.iterate(); }));
    report.add("the same, by typed for-each", name,
               time_passes(world, script, matches, [&] { world.iterate_typed(); }));
    {
        ThreadPair threads;
        report.add("the same, on two threads", name,
                   time_passes(world, script, matches, [&] { world.iterate_on(threads); }));
    }
    report.add("frame: 100 adds or removes, flush, iterate (us)", name,
               time_frames(world, script, frames, true));

    const std::span<const Change> rest(&script.toggles[frames * frame_changes], lone_changes);
    report.add("add or remove an attribute (ns)", name, time_ns([&] { toggle(world, rest); }) / lone_changes);
    require(world.total(1) == static_cast<double>(script.matches.back()), "add or remove");
    const std::span<const tl_id> doomed(script.ids.data(), std::min(script.ids.size(), lone_changes));
    const double destroying = time_ns(
        [&] { std::for_each(doomed.begin(), doomed.end(), [&](const tl_id &id) { world.destroy(id); }); });
    report.add("destroy an entity (ns)", name, destroying / static_cast<double>(doomed.size()));
}

template <class World>
void sample_unpacked(const Script &script, Report &report, const std::string &name) {
    World world(false);
    populate(world, script);
    report.add("iterate, never packed (ns a match)", name,
               time_passes(world, script, script.matches[0], [&] { world.iterate(); }));
    report.add("frame with no flush, never packed (us)", name,
               time_frames(world, script, busy_frames, false));
}

template <class World>
void sample_overlapping(const Script &script, Report &report, const std::string &name) {
    World world(true);
    populate(world, script);
    world.pack();
    const size_t counted = script.matches[0] + script.with_third;
    const double third_before = world.total(3), time = time_passes(world, script, counted, [&] {
                                                    world.iterate();
                                                    world.iterate_others();
                                                });
    require(world.total(3) - third_before ==
                static_cast<double>(2 * script.with_all_three * (script.repeats() + 1)),
            "third query");
    report.add("three overlapping queries (ns a match)", name,
               time * static_cast<double>(counted) / static_cast<double>(counted + script.with_all_three));

    size_t calls = 0;
    world.observe_second(&calls);
    const size_t rounds = std::max<size_t>(1, lone_changes / script.with_second.size());
    const double setting = time_ns([&] {
        for (size_t round = 0; round < rounds; round++)
            for (const tl_id &id : script.with_second)
                world.overwrite_second(id, static_cast<float>(round + 2));
    });
    require(calls == rounds * script.with_second.size(), "observed set");
    report.add("observed set (ns)", name, setting / static_cast<double>(calls));
}

// From a shuffled bulk load, with no tl_db_pack, until the query is down to long batches.
template <int Crowd>
void sample_flushes(TaulaWorld<Crowd> &world, const Script &script, Report &report, const std::string &name) {
    double worst = 0;
    size_t flushes = 0;
    for (; world.batches() > 100 + script.matches[0] / 64; flushes += 8)
        for (int i = 0; i < 8; i++)
            worst = std::max(worst, time_ns([&] { world.flush(); }));
    report.add("worst flush after a shuffled load (us)", name, worst / 1000);
    report.add("flushes until packed", name, static_cast<double>(flushes));
}

template <class World>
void sample_resident(const Script &script, Report &report, const std::string &name) {
    const size_t before = resident_bytes();
    World world(false);
    populate(world, script);
    world.pack();
    world.flush();
    world.iterate();
    const size_t after = resident_bytes();
    if (after > before)
        report.add("resident bytes an entity", name,
                   static_cast<double>(after - before) / static_cast<double>(script.ids.size()));
}

template <class World>
void sample(const Script &script, Report &report, const std::string &name) {
    warm_free_memory(script.ids.size() * 400);
    sample_packed<World>(script, report, name);
    sample_unpacked<World>(script, report, name);
    sample_overlapping<World>(script, report, name);
    sample_resident<World>(script, report, name);
    const size_t before = peer_bytes;
    [[maybe_unused]] const auto measure = [&](World &world) {
        populate(world, script);
        world.pack();
        world.iterate();
        report.add("bytes an entity, with its rows", name,
                   static_cast<double>(peer_bytes - before) / static_cast<double>(script.ids.size()));
    };
    if constexpr (std::is_same_v<World, TaulaWorld<0>> || std::is_same_v<World, TaulaWorld<1000>>) {
        const tl_db_desc counted = {counting_allocator()};
        World world(false, &counted), loaded(false);
        measure(world);
        populate(loaded, script);
        sample_flushes(loaded, script, report, name);
    } else if constexpr (!std::is_same_v<World, TaggedWorld>) {
        World world(false);
        measure(world);
    }
}

struct PlainArrays {
    std::vector<Attribute<0>, PeerAllocator<Attribute<0>>> to, from;

    double total(int /*number*/) const {
        double sum = 0;
        for (const auto &row : to)
            sum += row.w;
        return sum;
    }
};

void sample_arrays(const Script &script, Report &report, const std::string &name) {
    const size_t count = script.matches[0];
    PlainArrays arrays;
    arrays.to.resize(count);
    arrays.from.resize(count, {1, 1, 1, 1});
    report.add(packed_work, name,
               time_passes(arrays, script, count, [to = arrays.to.data(), from = arrays.from.data(), count] {
                   for (size_t i = 0; i < count; i++)
                       accumulate(to[i], from[i]);
               }));
}

} // namespace

void run_query_suite() {
    const std::vector<Contender<Script>> contenders = {
        {"Taula", sample<TaulaWorld<0>>},
#ifdef HAVE_ENTT
        {"EnTT group", sample<EnttWorld<true>>},
        {"EnTT view", sample<EnttWorld<false>>},
#else
        {"EnTT", nullptr},
#endif
        {"two arrays", sample_arrays},
        {"Taula among 1000 tables", sample<TaulaWorld<1000>>},
        {"Taula with 12 queried tags", sample<TaggedWorld>, true},
    };
    name_missing(contenders);
    for (size_t count : options.sizes_or({10000, 100000, 1000000}))
        interleave(with_commas(count) + " entities", contenders, Script(count), count < 1000000 ? 9 : 3);
}

// Propagating transforms through a scene tree, against an array that has been sorted by hand.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "harness.hpp"

namespace {

constexpr uint32_t no_parent = UINT32_MAX;
constexpr int passes = 9; // behind each sample

// An affine transform, by rows.
struct Transform {
    float m[3][4];
};

inline Transform compose(const Transform &parent, const Transform &child) {
    Transform result;
    for (int row = 0; row < 3; row++) {
        const float *from = parent.m[row];
        for (int column = 0; column < 4; column++)
            result.m[row][column] = from[0] * child.m[0][column] + from[1] * child.m[1][column] +
                                    from[2] * child.m[2][column] + (column == 3 ? from[3] : 0.0F);
    }
    return result;
}

// Small whole numbers, so that every way of composing them gives the same bits.
Transform shifted(size_t by) {
    return {{{1, 0, 0, static_cast<float>(by % 7)}, {0, 1, 0, static_cast<float>(by % 5)}, {0, 0, 1, 1}}};
}

// Nodes are numbered depth first, and created in a random order.
struct Script {
    std::vector<tl_id> ids;
    std::vector<uint32_t> parents, leaves, nodes, creation;
    size_t extras = 0; // further queried attributes, each on a random half of the nodes

    // In each tree, a node's parent is a random one of those made before it. With `tree_size` 0: one chain.
    Script(size_t count, size_t tree_size) : ids(random_ids(count)), nodes(count) {
        std::mt19937_64 random(count);
        while (parents.size() < count) {
            if (tree_size) {
                add_tree(std::min(tree_size, count - parents.size()), random);
            } else {
                parents.push_back(parents.empty() ? no_parent : static_cast<uint32_t>(parents.size() - 1));
            }
        }
        for (size_t node = 0; node < count; node++)
            if (node + 1 == count || parents[node + 1] != node) leaves.push_back(static_cast<uint32_t>(node));
        std::iota(nodes.begin(), nodes.end(), 0);
        creation = nodes;
        std::shuffle(creation.begin(), creation.end(), random);
    }

    void add_tree(size_t size, std::mt19937_64 &random) {
        std::vector<std::vector<size_t>> children(size);
        for (size_t node = 1; node < size; node++)
            children[random() % node].push_back(node);
        std::vector<std::pair<size_t, uint32_t>> stack = {{0, no_parent}};
        while (!stack.empty()) {
            const auto [node, parent] = stack.back();
            stack.pop_back();
            for (size_t child : children[node])
                stack.emplace_back(child, static_cast<uint32_t>(parents.size()));
            parents.push_back(parent);
        }
    }
};

struct SortedArray {
    std::vector<uint32_t> parents;
    std::vector<uint32_t> subtree_ends; // of the script's trees
    std::vector<Transform> locals, worlds;

    explicit SortedArray(const Script &script) : parents(script.parents), worlds(parents.size()) {
        for (size_t node = 0; node < parents.size(); node++)
            locals.push_back(shifted(node));
        subtree_ends.resize(parents.size());
        std::iota(subtree_ends.begin(), subtree_ends.end(), 1);
        for (size_t node = parents.size(); node--;)
            if (parents[node] != no_parent)
                subtree_ends[parents[node]] = std::max(subtree_ends[parents[node]], subtree_ends[node]);
    }

    void update(size_t i) {
        worlds[i] = parents[i] == no_parent ? locals[i] : compose(worlds[parents[i]], locals[i]);
    }

    // Updates the subtrees of a sorted list of nodes.
    void propagate_from(const std::vector<uint32_t> &moved) {
        size_t done = 0;
        for (uint32_t top : moved) {
            if (top < done) continue;
            done = subtree_ends[top];
            for (size_t node = top; node < done; node++)
                update(node);
        }
    }

    void propagate() {
        const uint32_t *parent = parents.data();
        const Transform *local = locals.data();
        Transform *world = worlds.data();
        for (size_t i = 0, count = parents.size(); i < count; i++)
            world[i] = parent[i] == no_parent ? local[i] : compose(world[parent[i]], local[i]);
    }
};

struct Scene {
    tl_db *db = tl_db_new(nullptr);
    tl_table *local = add_attribute(db, "local", sizeof(Transform));
    tl_table *world = add_attribute(db, "world", sizeof(Transform));
    tl_link *parent = nullptr;
    tl_query *query = nullptr;

    Scene(const Script &script, bool only_changes) {
        tl_link_desc desc = {};
        desc.name = "parent";
        desc.kind = TL_MANY_TO_ONE;
        parent = tl_db_add_link(db, &desc);
        for (uint32_t node : script.creation) {
            const Transform transform = shifted(node);
            must(tl_entity_insert(db, script.ids[node]));
            must(tl_table_set(local, script.ids[node], &transform));
            must(tl_table_set(world, script.ids[node], nullptr));
        }
        for (uint32_t node : script.creation)
            if (script.parents[node] != no_parent)
                must(tl_link_add(parent, script.ids[node], script.ids[script.parents[node]]));
        for (size_t extra = 0; extra < script.extras; extra++) {
            tl_table *table = add_attribute(db, "extra " + std::to_string(extra), sizeof(float));
            (void)query_of(db, {table, world});
            for (const tl_id &id : script.ids)
                if (id.lo >> extra & 1) must(tl_table_set(table, id, nullptr));
        }
        tl_term terms[3] = {};
        terms[0].table = local;
        terms[0].changed = only_changes;
        terms[1].table = world;
        terms[1].access = TL_WRITE;
        terms[2].link = parent;
        terms[2].table = world;
        terms[2].optional = true;
        terms[2].ordered = true;
        query = tl_query_new(db, terms, 3);
        require(query != nullptr, tl_last_error());
    }
    Scene(const Scene &) = delete;
    Scene &operator=(const Scene &) = delete;
    ~Scene() { tl_db_free(db); }

    // Returns how many nodes it has visited.
    size_t propagate() const {
        size_t visited = 0;
        for (tl_iter it = tl_query_iter(query); tl_iter_next(&it);) {
            const auto *locals = static_cast<const Transform *>(it.columns[0]);
            auto *worlds = static_cast<Transform *>(it.columns[1]);
            const auto *above = static_cast<const Transform *const *>(it.columns[2]);
            for (size_t i = 0, count = it.count; i < count; i++)
                worlds[i] = above ? compose(*above[i], locals[i]) : locals[i];
            visited += it.count;
        }
        return visited;
    }

    void check(const Script &script, SortedArray &array) const {
        array.propagate();
        for (size_t node = 0; node < script.ids.size(); node++) {
            const auto *found = static_cast<const Transform *>(tl_table_get(world, script.ids[node]));
            for (int row = 0; row < 3; row++)
                require(std::equal(found->m[row], found->m[row] + 4, array.worlds[node].m[row]),
                        "a world transform is wrong");
        }
    }
};

double median(std::vector<double> samples) {
    std::sort(samples.begin(), samples.end());
    return samples[samples.size() / 2];
}

template <class Work>
double median_us(Work &&work) {
    std::vector<double> samples(passes);
    for (double &sample : samples)
        sample = time_ns(work) / 1e3;
    return median(samples);
}

const char *const full_pass = "full pass (us)";

struct Moves {
    Transform transform;
    std::vector<uint32_t> nodes;
};

// A frame moves 1% as many nodes as there are, drawn at random from `among`.
Moves draw_moves(const Script &script, const std::vector<uint32_t> &among, size_t frame,
                 std::mt19937_64 &random) {
    Moves moves = {shifted(frame), {}};
    moves.transform.m[2][3] = static_cast<float>(2 + random() % 1000); // so that it is a change
    for (size_t i = 0; i < script.ids.size() / 100; i++)
        moves.nodes.push_back(among[random() % among.size()]);
    return moves;
}

// The array is handed a sorted list of what has moved, so this is the cost of the transforms alone. It draws
// the same nodes as sample_moves().
void sample_array_moves(const Script &script, SortedArray &array, const std::vector<uint32_t> &among,
                        const std::string &what, Report &report, const std::string &name) {
    std::mt19937_64 random(script.ids.size());
    std::vector<double> loops;
    for (size_t frame = 0; frame < 51; frame++) {
        Moves moves = draw_moves(script, among, frame, random);
        for (uint32_t node : moves.nodes)
            array.locals[node] = moves.transform;
        std::sort(moves.nodes.begin(), moves.nodes.end());
        loops.push_back(time_ns([&] { array.propagate_from(moves.nodes); }));
    }
    const std::vector<Transform> found = array.worlds;
    array.propagate();
    require(!std::memcmp(found.data(), array.worlds.data(), found.size() * sizeof(Transform)),
            "the array has missed a moved node");
    report.add(what + ": the pass (us)", name, median(loops) / 1e3);
}

void sample_array(const Script &script, Report &report, const std::string &name) {
    SortedArray array(script);
    report.add(full_pass, name, median_us([&] { array.propagate(); }));
    if (script.leaves.size() == 1) return;
    sample_array_moves(script, array, script.leaves, "1% moved, leaves", report, name);
    sample_array_moves(script, array, script.nodes, "1% moved, any nodes", report, name);
}

// Each frame gives ten random leaves a random new parent that is not a leaf.
void sample_reparenting(const Script &script, const Scene &scene, SortedArray &array, Report &report,
                        const std::string &name) {
    constexpr size_t frames = 1000;
    std::mt19937_64 random(script.ids.size());
    std::vector<double> samples;
    for (size_t frame = 0; frame < frames; frame++) {
        for (int i = 0; i < 10; i++) {
            const uint32_t leaf = script.leaves[random() % script.leaves.size()];
            const uint32_t parent = leaf ? script.parents[1 + random() % leaf] : no_parent;
            if (parent == no_parent) continue;
            must(tl_link_add(scene.parent, script.ids[leaf], script.ids[parent]));
            array.parents[leaf] = parent;
        }
        const double time = time_ns([&] {
            scene.propagate();
            must(tl_db_flush(scene.db));
        });
        samples.push_back(time / 1e3);
    }
    scene.check(script, array);
    report.add("10 reparented, pass and flush: mean (us)", name,
               std::accumulate(samples.begin(), samples.end(), 0.0) / frames);
    report.add("10 reparented, pass and flush: worst (us)", name,
               *std::max_element(samples.begin(), samples.end()));
}

void sample_moves(const Script &script, const Scene &scene, SortedArray &array,
                  const std::vector<uint32_t> &among, const std::string &what, Report &report,
                  const std::string &name) {
    std::mt19937_64 random(script.ids.size());
    std::vector<double> sets, loops, visits;
    for (size_t frame = 0; frame < 51; frame++) {
        const Moves moves = draw_moves(script, among, frame, random);
        std::vector<tl_id> ids;
        for (uint32_t node : moves.nodes) {
            array.locals[node] = moves.transform;
            ids.push_back(script.ids[node]);
        }
        sets.push_back(time_ns([&] {
            for (const tl_id &id : ids)
                must(tl_table_set(scene.local, id, &moves.transform));
        }));
        size_t visited = 0;
        loops.push_back(time_ns([&] { visited = scene.propagate(); }));
        visits.push_back(static_cast<double>(visited));
        must(tl_db_flush(scene.db));
    }
    scene.check(script, array);
    report.add(what + ": the sets (us)", name, median(sets) / 1e3);
    report.add(what + ": the pass (us)", name, median(loops) / 1e3);
    report.add(what + ": nodes visited", name, median(visits));
}

void sample_full(const Script &script, Report &report, const std::string &name) {
    SortedArray array(script);
    const Scene scene(script, false);
    report.add("first pass, with the sort (us)", name, time_ns([&] { scene.propagate(); }) / 1e3);
    must(tl_db_pack(scene.db));
    report.add(full_pass, name, median_us([&] { scene.propagate(); }));
    scene.check(script, array);
    if (script.leaves.size() == 1) return;
    sample_moves(script, scene, array, script.nodes, "1% moved, with a full pass", report, name);
    sample_reparenting(script, scene, array, report, name);
}

void sample_taula(const Script &script, Report &report, const std::string &name) {
    sample_full(script, report, name);
    if (script.leaves.size() == 1) return;
    SortedArray array(script);
    const Scene scene(script, true);
    must(tl_db_pack(scene.db));
    scene.propagate();
    sample_moves(script, scene, array, script.leaves, "1% moved, leaves", report, name);
    sample_moves(script, scene, array, script.nodes, "1% moved, any nodes", report, name);
}

} // namespace

void run_scene_suite() {
    const std::vector<Contender<Script>> contenders = {{"Taula", sample_taula},
                                                       {"sorted array", sample_array}};
    const struct {
        const char *name;
        size_t tree_size, extras;
    } shapes[] = {{"trees of 20", 20, 0},
                  {"trees of 20, with 8 combinations of attributes", 20, 3},
                  {"trees of 1,000", 1000, 0},
                  {"one chain", 0, 0}};
    for (size_t count : options.sizes_or({100000})) {
        for (const auto &shape : shapes) {
            Script script(count, shape.tree_size);
            script.extras = shape.extras;
            interleave("Transforms of " + with_commas(count) + " nodes, in " + shape.name, contenders, script,
                       3);
        }
    }
}

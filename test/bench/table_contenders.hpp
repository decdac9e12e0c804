// Taula's table and its peers behind one interface. The peers are inlined; Taula is called in its shared
// library.
#pragma once

#include <cstring>

#ifdef HAVE_ABSL
#include <absl/container/flat_hash_map.h>
#endif
#ifdef HAVE_DENSE
#include <ankerl/unordered_dense.h>
#endif
#ifdef HAVE_BOOST
#include <boost/unordered/unordered_flat_map.hpp>
#endif
#ifdef HAVE_SQLITE
#include "sqlite.hpp"
#endif

#include "harness.hpp"
#include "id_hash.hpp"

template <size_t Width>
struct Row {
    uint64_t words[Width / 8];
};

TL_TABLE(narrow_table, Row<16>)
TL_TABLE(wide_table, Row<64>)

template <class R>
class TaulaTable {
public:
    TaulaTable() {
        tl_table_desc desc = {};
        desc.size = sizeof(R);
        table = tl_table_new(&desc);
    }
    TaulaTable(const TaulaTable &) = delete;
    TaulaTable &operator=(const TaulaTable &) = delete;
    ~TaulaTable() { tl_table_free(table); }

    bool insert(const tl_id &id, const R &row) { return tl_table_insert(table, id, &row) == TL_OK; }
    const R *get(const tl_id &id) { return static_cast<const R *>(tl_table_get(table, id)); }
    bool remove(const tl_id &id) { return tl_table_remove(table, id) == TL_OK; }
    size_t bytes() { return tl_table_memory(table).total; }

    template <class Visit>
    void each(Visit visit) {
        const R *rows = static_cast<const R *>(tl_table_rows(table));
        for (size_t i = 0, count = tl_table_count(table); i < count; i++)
            visit(rows[i]);
    }

    template <class Visit>
    void each_typed(Visit visit) {
        if constexpr (sizeof(R) == 16) {
            TL_EACH_MUT (narrow_table, narrow_table_from(table), it)
                visit(*it.row);
        } else {
            TL_EACH_MUT (wide_table, wide_table_from(table), it)
                visit(*it.row);
        }
    }

    tl_table *table;
};

template <class Map>
class HashMap {
public:
    using R = typename Map::mapped_type;
    bool insert(const tl_id &id, const R &row) { return map.try_emplace(id, row).second; }
    const R *get(const tl_id &id) {
        const auto found = map.find(id);
        return found == map.end() ? nullptr : &found->second;
    }
    bool remove(const tl_id &id) { return map.erase(id) == 1; }
    size_t bytes() { return peer_bytes; }

    template <class Visit>
    void each(Visit visit) {
        for (const auto &entry : map)
            visit(entry.second);
    }

private:
    Map map;
};

#ifdef HAVE_BOOST
template <class R>
using BoostMap =
    boost::unordered_flat_map<tl_id, R, IdHash, IdEqual, PeerAllocator<std::pair<const tl_id, R>>>;
#endif
#ifdef HAVE_ABSL
template <class R>
using AbslMap = absl::flat_hash_map<tl_id, R, IdHash, IdEqual, PeerAllocator<std::pair<const tl_id, R>>>;
#endif
#ifdef HAVE_DENSE
template <class R>
using DenseMap = ankerl::unordered_dense::map<tl_id, R, IdHash, IdEqual, PeerAllocator<std::pair<tl_id, R>>>;
#endif

#ifdef HAVE_SQLITE
template <class R>
class SqliteTable {
public:
    bool insert(const tl_id &id, const R &row) { return db.changes_a_row(inserting, id, row); }
    const R *get(const tl_id &id) {
        return Sqlite::start(getting, id) == SQLITE_ROW ? read(getting) : nullptr;
    }
    bool remove(const tl_id &id) {
        sqlite3_reset(getting);
        return db.changes_a_row(removing, id);
    }
    size_t bytes() { return static_cast<size_t>(sqlite3_memory_used()); }

    template <class Visit>
    void each(Visit visit) {
        for (int step = Sqlite::start(scanning); step == SQLITE_ROW; step = sqlite3_step(scanning))
            visit(*read(scanning));
    }

private:
    const R *read(sqlite3_stmt *statement) {
        std::memcpy(&last, sqlite3_column_blob(statement, 0), sizeof last);
        return &last;
    }

    Sqlite db{"CREATE TABLE t(id BLOB PRIMARY KEY, row BLOB) WITHOUT ROWID"};
    sqlite3_stmt *inserting = db.prepare("INSERT INTO t VALUES(?, ?)");
    sqlite3_stmt *getting = db.prepare("SELECT row FROM t WHERE id = ?");
    sqlite3_stmt *removing = db.prepare("DELETE FROM t WHERE id = ?");
    sqlite3_stmt *scanning = db.prepare("SELECT row FROM t");
    R last{};
};
#endif

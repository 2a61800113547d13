-- The files of this folder are joined into one script, so every change to a record is atomic and on
-- Redis's clock. Its arguments are the name of a function in `ops`, three settings, then the rest.
--
-- A ref is OWNER:ID, so one owner cannot name another's records. Times are in milliseconds. Stored
-- names keep their first spelling: "shares" are shards, and "findings" are partial results.
-- Keys, after "lagsift:":
--
--   series:REF          hash: format, info; expires
--   values:REF          hash: pieces (a count), "piece N", users (the unfinished jobs that need it)
--   job:REF             hash: format, the job's state, its plan and its result
--   waiting:REF         list of shards
--   work:REF            hash: each lease's shards, holder and progress; each shard's tries, losses
--   findings:REF        hash: the partial results of each finished lease
--   jobs:OWNER          sorted set of refs, in order of submission
--   once:OWNER:KEY      the ref of the job that an idempotency key made
--   upload:OWNER:KEY    the same, for a series
--   unfinished[:OWNER]  set of refs
--   ready:LANE:OWNER    sorted set of the jobs that have waiting shards, by since when
--   owners:LANE         sorted set of the owners of those jobs, by when they were last served
--   served              hash: when each owner was last served
--   leases              sorted set of "REF LEASE", by when they run out
--   queue               Celery's list of messages
--   workers             sorted set of warm workers, by when their heartbeat runs out
--   ledger              hash: "BYTES RESERVED" for each series, its values, and each job
--   expiries            sorted set of the ledger's entries, by when their record expires
--   usage, reserved     hashes: the ledger's two sums, for each owner
--   totals              hash of counters
--
-- Format 2 compresses results, and adds the ledger and the lanes. `ops.migrate` enters a record of
-- format 1 in both.

local call = redis.call
local clock = call("TIME")
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local lease, retention, quota = tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]

local FORMAT = 2

local function key(kind, ref) return "lagsift:" .. kind .. (ref and ":" .. ref or "") end
local function owner(ref) return ref:match("^[^:]*") end
local function exists(kind, ref) return call("EXISTS", key(kind, ref)) == 1 end
local function field(ref, name) return call("HGET", key("job", ref), name) end
local function set(ref, ...) call("HSET", key("job", ref), ...) end
local function count(name, by) call("HINCRBY", key("totals"), name, by or 1) end
local function number(hash, name) return tonumber(call("HGET", key(hash), name) or 0) end

local ops = {}

-- Past its maxmemory, Redis refuses a script's first write only if that would add data. This one
-- adds none, so leases, failures and deletions are always recorded. New data is checked here.
local READ_ONLY = { show = true, list = true, stats = true, repeated = true, uploaded = true }
if not READ_ONLY[ARGV[1]] then call("DEL", key("nothing")) end

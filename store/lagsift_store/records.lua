-- Every change to a record, each atomic and on Redis's clock.
--
--   queued --claim--> running --finish--> succeeded | failed
--   queued | running --cancel--> canceled
--
-- A job is one or more shares. A share waits, is held under a lease, or is done:
--
--   waiting --claim--> leased --deposit--> done      (the last one stays leased for the merge)
--      ^                 |
--      +-----------------+  released by a stopping worker, or reaped when the lease runs out;
--                           a share's third lost lease fails the job
--
-- Leases are numbered, and only the holder of a live one may write: a job runs at least once and
-- commits one result. A message on the queue only says "there is work in this job".
--
-- A ref is OWNER:ID, so one owner cannot name another's records. Times are in milliseconds.
-- Keys, after "lagsift:":
--
--   series:REF        hash: format, info; expires
--   values:REF        hash: pieces (a count), "piece N", users (the unfinished jobs that need it)
--   job:REF           hash: format, the job's state, its plan and its result
--   waiting:REF       list of shares
--   work:REF          hash: each lease's shares and progress; each share's tries and losses
--   findings:REF      hash: what each finished lease found
--   jobs:OWNER        sorted set of refs, in order of submission
--   once:OWNER:KEY    the ref of the job that an idempotency key made
--   unfinished:OWNER  set of refs
--   due               sorted set of unfinished refs, by when the reaper should look
--   quick             sorted set of small jobs that wait, by time of submission
--   leases            sorted set of "REF LEASE", by when they run out
--   queue             Celery's list of messages
--   delivered         how many messages workers have taken
--   workers           sorted set of warm workers, by when their heartbeat runs out
--   totals            hash of counters

local call = redis.call
local clock = call("TIME")
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local lease, retention = tonumber(ARGV[2]), tonumber(ARGV[3])

local FORMAT = 1
local MOST_LOSSES = 3
local OVERTAKING = 64 -- How many messages, sent at the same moment, may get ahead of one.
local FULLEST = 0.8 -- The rest of Redis's memory is kept for the results of accepted jobs.
local SHOWN = {
  "format", "id", "kind", "status", "progress", "error", "series_id", "analysis", "attempts",
  "created_at", "started_at", "finished_at", "expires_at", "fingerprint",
}

local function key(kind, ref) return "lagsift:" .. kind .. (ref and ":" .. ref or "") end
local function owner(ref) return ref:match("^[^:]*") end
local function field(ref, name) return call("HGET", key("job", ref), name) end
local function set(ref, ...) call("HSET", key("job", ref), ...) end
local function count(name) call("HINCRBY", key("totals"), name, 1) end
local function workers() return call("ZCOUNT", key("workers"), "(" .. now, "+inf") end
local function idle_workers() return workers() - call("ZCARD", key("leases")) end
local function expiry(ref, id) return call("ZSCORE", key("leases"), ref .. " " .. id) end
local function shares(ref, id) return cjson.decode(call("HGET", key("work", ref), "shares " .. id)) end

local function memory()
  local info = call("INFO", "memory")
  return tonumber(info:match("used_memory:(%d+)")), tonumber(info:match("maxmemory:(%d+)"))
end

local function full(adding)
  local used, most = memory()
  return most > 0 and used + adding > FULLEST * most
end

-- Values live as long as their series, and as long as any unfinished job needs them.
local function count_users(ref, change)
  if call("HINCRBY", key("values", ref), "users", change) > 0 then
    call("PERSIST", key("values", ref))
  else
    call("PEXPIRE", key("values", ref), call("PTTL", key("series", ref)))
  end
end

local function delivered() return tonumber(call("GET", key("delivered")) or 0) end

-- The queue is first in, first out, so a message is lost if its turn passes.
local function published(ref)
  set(ref, "turn", delivered() + call("LLEN", key("queue")) + OVERTAKING)
  call("ZADD", key("due"), now + lease / 10, ref)
end

local function set_progress(ref, id, progress)
  local before = call("HGET", key("work", ref), "progress " .. id) or 0
  call("HSET", key("work", ref), "progress " .. id, progress)
  set(ref, "progress", math.max(math.min(field(ref, "progress") + progress - before, 1), 0))
end

local function end_lease(ref, id)
  call("ZREM", key("leases"), ref .. " " .. id)
  call("HDEL", key("work", ref), "shares " .. id, "progress " .. id)
  call("HINCRBY", key("job", ref), "held", -1)
end

local function queue(ref)
  set(ref, "status", "queued")
  if field(ref, "quick") == "1" then call("ZADD", key("quick"), now, ref) end
end

local function give_back(ref, id)
  call("LPUSH", key("waiting", ref), unpack(shares(ref, id)))
  set_progress(ref, id, 0)
  end_lease(ref, id)
  call("ZADD", key("due"), now, ref)
  set(ref, "turn", -1)
  if field(ref, "held") == "0" then queue(ref) end
end

local function conclude(ref, status, ...)
  for _, name in ipairs(call("HKEYS", key("work", ref))) do
    local id = name:match("^shares (.*)")
    if id then end_lease(ref, id) end
  end
  call("DEL", key("waiting", ref), key("work", ref), key("findings", ref))
  call("HDEL", key("job", ref), "plan")
  local expires_at = now + field(ref, "retention")
  set(ref, "status", status, "finished_at", now, "expires_at", expires_at, ...)
  call("PEXPIREAT", key("job", ref), expires_at)
  call("ZREM", key("due"), ref)
  call("ZREM", key("quick"), ref)
  call("SREM", key("unfinished", owner(ref)), ref)
  count_users(field(ref, "values"), -1)
  count(status)
  call("PUBLISH", key("ended"), ref)
end

local ops = {}

-- For the service. An operation that declines returns a word that says why.

function ops.make_room(size) return full(size) and "full" end

-- All pieces but the first have been written already: a script that holds them all blocks Redis.
function ops.put_series(ref, info, pieces, first)
  if full(#first) then return "full" end
  call("HSET", key("series", ref), "format", FORMAT, "info", info)
  call("PEXPIRE", key("series", ref), retention)
  call("HSET", key("values", ref), "pieces", pieces, "piece 0", first)
  count_users(ref, 0)
end

function ops.delete_series(ref)
  if call("DEL", key("series", ref)) == 0 then return false end
  count_users(ref, 0)
  return true
end

function ops.show(ref)
  local shown, stored = {}, call("HMGET", key("job", ref), unpack(SHOWN))
  for i, name in ipairs(SHOWN) do shown[name] = stored[i] or nil end
  return stored[1] and cjson.encode(shown)
end

function ops.repeated(once)
  local ref = call("GET", key("once", once))
  return ref and ops.show(ref)
end

-- `first` is empty when the series is stored, and `once` when there is no idempotency key.
function ops.submit(ref, values, pieces, first, once, most_unfinished, ...)
  local earlier = once ~= "" and ops.repeated(once)
  if earlier then return earlier end
  if call("SCARD", key("unfinished", owner(ref))) >= tonumber(most_unfinished) then return "many" end
  if full(#first) then return "full" end
  if first ~= "" then
    call("HSET", key("values", values), "pieces", pieces, "piece 0", first)
  elseif call("EXISTS", key("series", values)) == 0 then
    return false
  end
  count_users(values, 1)
  set(ref, "format", FORMAT, "progress", 0, "attempts", 0, "created_at", now)
  set(ref, "values", values, "retention", retention, ...)
  for share = 0, field(ref, "shares") - 1 do call("RPUSH", key("waiting", ref), share) end
  queue(ref)
  if once ~= "" then call("SET", key("once", once), ref, "PX", retention) end
  call("SADD", key("unfinished", owner(ref)), ref)
  published(ref)
  count("submitted")

  local listing = key("jobs", owner(ref))
  local newest = call("ZRANGE", listing, -1, -1, "WITHSCORES")[2] or 0
  call("ZADD", listing, math.max(now, newest + 1), ref)
  -- Each new job clears two that have expired, which keeps the listing from growing for ever.
  for _, old in ipairs(call("ZRANGE", listing, 0, 1)) do
    if call("EXISTS", key("job", old)) == 0 then call("ZREM", listing, old) end
  end
  return ops.show(ref)
end

-- At least `most` jobs, if there are so many, submitted before `cursor`; each with its own cursor.
function ops.list(who, cursor, most)
  local found = {}
  repeat
    local page = call("ZREVRANGEBYSCORE", key("jobs", who), "(" .. cursor, 0, "WITHSCORES", "LIMIT", 0, most)
    for i = 1, #page, 2 do
      local shown = ops.show(page[i])
      cursor = page[i + 1]
      if shown then found[#found + 1] = { shown, cursor } end
    end
  until #page == 0 or #found >= tonumber(most)
  return found
end

function ops.cancel(ref)
  if call("ZSCORE", key("due"), ref) then conclude(ref, "canceled") end
  return ops.show(ref)
end

function ops.delete(ref)
  ops.cancel(ref)
  call("ZREM", key("jobs", owner(ref)), ref)
  return call("DEL", key("job", ref))
end

function ops.reap_leases(lost_error)
  for _, held in ipairs(call("ZRANGEBYSCORE", key("leases"), 0, now)) do
    local ref, id = held:match("(%S+) (%S+)")
    -- An earlier turn of this loop may have failed the job.
    if expiry(ref, id) then
      local losses = 0
      for _, share in ipairs(shares(ref, id)) do
        losses = math.max(losses, call("HINCRBY", key("work", ref), "losses " .. share, 1))
      end
      count("lost_leases")
      if losses < MOST_LOSSES then give_back(ref, id) else conclude(ref, "failed", "error", lost_error) end
    end
  end
end

-- The jobs that have waiting shares and need another message.
function ops.unannounced()
  local again = {}
  local idle = call("LLEN", key("queue")) == 0 and idle_workers() > 0
  for _, ref in ipairs(call("ZRANGEBYSCORE", key("due"), 0, now, "LIMIT", 0, 1000)) do
    local passed_over = (field(ref, "held") or "0") == "0" and field(ref, "turn") + 0 < delivered()
    if call("EXISTS", key("waiting", ref)) == 1 and (idle or passed_over) then
      again[#again + 1] = ref
      published(ref)
    else
      call("ZADD", key("due"), now + lease / 10, ref)
    end
  end
  return again
end

function ops.stats()
  local used, most = memory()
  return {
    "workers", workers(), "unfinished", call("ZCARD", key("due")), "leases", call("ZCARD", key("leases")),
    "used_memory", used, "most_memory", most, unpack(call("HGETALL", key("totals"))),
  }
end

-- For workers. An operation on a lease that is no longer live returns nothing.

-- Takes about `seconds` of one core's work, and leaves the other workers their part of the rest.
function ops.claim(ref, seconds, by_message)
  if by_message == "1" then call("INCR", key("delivered")) end
  local waiting = call("LLEN", key("waiting", ref))
  if waiting == 0 then return false end
  local wanted = seconds * field(ref, "shares") / math.max(field(ref, "work"), 1e-9)
  local taken, attempts = {}, field(ref, "attempts")
  for i = 1, math.ceil(math.min(wanted, waiting / math.max(2 * workers() - 1, 1))) do
    taken[i] = tonumber(call("LPOP", key("waiting", ref)))
    attempts = math.max(attempts, call("HINCRBY", key("work", ref), "tries " .. taken[i], 1))
  end
  local id = call("HINCRBY", key("job", ref), "leases", 1)
  call("HINCRBY", key("job", ref), "held", 1)
  call("HSET", key("work", ref), "shares " .. id, cjson.encode(taken))
  call("ZADD", key("leases"), now + lease, ref .. " " .. id)
  call("ZREM", key("quick"), ref)
  call("HSETNX", key("job", ref), "started_at", now)
  set(ref, "status", "running", "attempts", attempts)
  local spare = math.min(waiting - #taken, idle_workers())
  return { id, taken, spare, unpack(call("HMGET", key("job", ref), "shares", "kind", "values")) }
end

-- Returns the milliseconds for which workers have held the job, in all.
function ops.renew(ref, id, progress)
  local was = expiry(ref, id)
  if not was then return false end
  set_progress(ref, id, progress)
  call("ZADD", key("leases"), now + lease, ref .. " " .. id)
  return call("HINCRBY", key("job", ref), "ran", math.max(math.min(now + lease - was, lease), 0))
end

-- Returns the other leases' findings to the last lease, which then has the merge to do.
function ops.deposit(ref, id, progress, findings)
  if not ops.renew(ref, id, progress) then return false end
  if field(ref, "held") == "1" and call("EXISTS", key("waiting", ref)) == 0 then
    return call("HVALS", key("findings", ref))
  end
  call("HSET", key("findings", ref), id, findings)
  end_lease(ref, id)
  published(ref)
  return false
end

function ops.finish(ref, id, ...)
  if not expiry(ref, id) then return false end
  conclude(ref, ...)
  return true
end

function ops.release(ref, id)
  if expiry(ref, id) then give_back(ref, id) end
end

-- A small job that no idle worker has taken within `patience`.
function ops.waiting_quick(patience)
  return call("ZRANGEBYSCORE", key("quick"), 0, now - patience, "LIMIT", 0, 1)[1] or false
end

function ops.beat(worker, lasts)
  call("ZADD", key("workers"), now + lasts, worker)
  call("ZREMRANGEBYSCORE", key("workers"), 0, now)
end

return ops[ARGV[1]](unpack(ARGV, 4))

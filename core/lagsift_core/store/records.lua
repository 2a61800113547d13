-- Every change to a record, each atomic and on Redis's clock.
--
--   queued --claim--> running --finish--> succeeded | failed
--     ^                  |
--     +------------------+  released by a stopping worker, or reaped when the lease runs out
--                           (the third lost lease fails the job)
--   queued | running --cancel--> canceled
--
-- A ref is OWNER:ID, so one owner cannot name another's records. Times are in milliseconds.
--
--   lagsift:series:REF      hash: format, info; expires
--   lagsift:values:REF      hash: data, users (the unfinished jobs that need it)
--   lagsift:job:REF         hash: format, the job's state, its plan and its result
--   lagsift:jobs:OWNER      sorted set of refs, in order of submission
--   lagsift:once:OWNER:KEY  the ref of the job that an idempotency key made
--   lagsift:due             sorted set of unfinished refs, by when the reaper should look
--   lagsift:claimed         the latest time of publication among claimed jobs
--   lagsift:workers         sorted set of warm workers, by when their heartbeat runs out

local call = redis.call
local clock = call("TIME")
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local lease, retention = tonumber(ARGV[2]), tonumber(ARGV[3])

local FORMAT = 1
local MOST_LOST_LEASES = 3
local DUE, CLAIMED, WORKERS = "lagsift:due", "lagsift:claimed", "lagsift:workers"
local SHOWN = {
  "format", "id", "kind", "status", "progress", "error", "series_id", "analysis", "attempts",
  "created_at", "started_at", "finished_at", "expires_at", "fingerprint",
}

local function job(ref) return "lagsift:job:" .. ref end
local function series(ref) return "lagsift:series:" .. ref end
local function values(ref) return "lagsift:values:" .. ref end
local function listing(ref) return "lagsift:jobs:" .. ref:match("^[^:]*") end
local function field(ref, name) return call("HGET", job(ref), name) end
local function unfinished(ref) return call("ZSCORE", DUE, ref) end

local function holds(ref, attempt)
  return field(ref, "status") == "running" and field(ref, "attempts") == attempt
end

-- Values live as long as their series, and as long as any unfinished job needs them.
local function count_users(ref, change)
  if call("HINCRBY", values(ref), "users", change) > 0 then
    call("PERSIST", values(ref))
  else
    call("PEXPIRE", values(ref), call("PTTL", series(ref)))
  end
end

local function enqueue(ref, look_again)
  call("HSET", job(ref), "status", "queued", "progress", 0, "published_at", now)
  call("ZADD", DUE, look_again, ref)
end

local function conclude(ref, status, ...)
  call("HSET", job(ref), "status", status, "finished_at", now, "expires_at", now + retention, ...)
  call("HDEL", job(ref), "plan")
  call("PEXPIREAT", job(ref), now + retention)
  call("ZREM", DUE, ref)
  count_users(field(ref, "values"), -1)
  call("PUBLISH", "lagsift:ended", ref)
end

local ops = {}

function ops.put_series(ref, info, data)
  call("HSET", series(ref), "format", FORMAT, "info", info)
  call("PEXPIRE", series(ref), retention)
  call("HSET", values(ref), "data", data)
  count_users(ref, 0)
end

function ops.delete_series(ref)
  local found = call("DEL", series(ref))
  count_users(ref, 0)
  return found
end

function ops.show(ref)
  local shown, stored = {}, call("HMGET", job(ref), unpack(SHOWN))
  for i, name in ipairs(SHOWN) do shown[name] = stored[i] or nil end
  return stored[1] and cjson.encode(shown)
end

function ops.repeated(once)
  local ref = call("GET", "lagsift:once:" .. once)
  return ref and ops.show(ref)
end

-- `data` is empty when the series is stored, and `once` when there is no idempotency key.
function ops.submit(ref, values_ref, data, once, ...)
  local earlier = once ~= "" and ops.repeated(once)
  if earlier then return earlier end
  if data ~= "" then
    call("HSET", values(values_ref), "data", data)
  elseif call("EXISTS", series(values_ref)) == 0 then
    return false
  end
  count_users(values_ref, 1)
  call("HSET", job(ref), "format", FORMAT, "values", values_ref, "attempts", 0, "created_at", now, ...)
  enqueue(ref, now + lease)
  if once ~= "" then call("SET", "lagsift:once:" .. once, ref, "PX", retention) end

  local newest = call("ZRANGE", listing(ref), -1, -1, "WITHSCORES")[2] or 0
  call("ZADD", listing(ref), math.max(now, newest + 1), ref)
  -- Each new job clears two that have expired, which keeps the listing from growing for ever.
  for _, old in ipairs(call("ZRANGE", listing(ref), 0, 1)) do
    if call("EXISTS", job(old)) == 0 then call("ZREM", listing(ref), old) end
  end
  return ops.show(ref)
end

-- Up to `count` jobs submitted before `cursor`, each followed by its own cursor.
function ops.list(owner, cursor, count)
  local found = {}
  repeat
    local page = call("ZREVRANGEBYSCORE", listing(owner), "(" .. cursor, 0, "WITHSCORES", "LIMIT", 0, count)
    for i = 1, #page, 2 do
      local shown = ops.show(page[i])
      cursor = page[i + 1]
      if shown then found[#found + 1] = { shown, cursor } end
    end
  until #page == 0 or #found >= tonumber(count)
  return found
end

function ops.cancel(ref)
  if unfinished(ref) then conclude(ref, "canceled") end
  return ops.show(ref)
end

function ops.delete(ref)
  ops.cancel(ref)
  call("ZREM", listing(ref), ref)
  return call("DEL", job(ref))
end

-- A message may arrive twice, or after a cancel: only a queued job can be claimed.
function ops.claim(ref)
  if field(ref, "status") ~= "queued" then return false end
  call("HINCRBY", job(ref), "attempts", 1)
  call("HSET", job(ref), "status", "running", "started_at", now)
  call("ZADD", DUE, now + lease, ref)
  call("SET", CLAIMED, math.max(field(ref, "published_at"), call("GET", CLAIMED) or 0))
  return call("HMGET", job(ref), "attempts", "kind", "plan", "values")
end

function ops.renew(ref, attempt, progress)
  if not holds(ref, attempt) then return 0 end
  call("HSET", job(ref), "progress", progress)
  call("ZADD", DUE, now + lease, ref)
  return 1
end

function ops.finish(ref, attempt, ...)
  if not holds(ref, attempt) then return 0 end
  conclude(ref, ...)
  return 1
end

function ops.release(ref, attempt)
  if holds(ref, attempt) then enqueue(ref, now) end
end

-- Returns the jobs whose message must be published again.
function ops.reap(queue, lost_error)
  local again = {}
  local drained = call("LLEN", queue) == 0
  local claimed = tonumber(call("GET", CLAIMED) or 0)
  for _, ref in ipairs(call("ZRANGEBYSCORE", DUE, 0, now, "LIMIT", 0, 1000)) do
    local running = field(ref, "status") == "running"
    if running and call("HINCRBY", job(ref), "lost_leases", 1) >= MOST_LOST_LEASES then
      conclude(ref, "failed", "error", lost_error)
    -- The queue is first in, first out: a message is gone if none is left, or a later one was taken.
    elseif running or drained or tonumber(field(ref, "published_at")) < claimed then
      enqueue(ref, now + lease)
      again[#again + 1] = ref
    else
      call("ZADD", DUE, now + lease, ref)
    end
  end
  return again
end

function ops.beat(worker, lasts)
  call("ZADD", WORKERS, now + lasts, worker)
  call("ZREMRANGEBYSCORE", WORKERS, 0, now)
end

function ops.count_workers()
  return call("ZCOUNT", WORKERS, "(" .. now, "+inf")
end

return ops[ARGV[1]](unpack(ARGV, 4))

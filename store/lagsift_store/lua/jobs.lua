-- The life of a job.
--
--   queued --claim--> running --finish--> succeeded | failed
--   queued | running --cancel--> canceled
--
-- A job is one or more shards. A shard waits, is held under a lease, or is done:
--
--   waiting --claim--> leased --deposit--> done      (the last one stays leased for the merge)
--      ^                 |
--      +-----------------+  released by a stopping worker, or reaped when the lease is lost
--
-- Leases are numbered, and only the holder of a live one may write: a job runs at least once and
-- commits one result. Owners are served round robin, and each owner's jobs in order. Every job waits
-- in the lane "all"; a small one waits in "quick" too, from which it can run beside another.

-- A job that has lost this many leases runs alone, so it neither harms others nor takes their blame.
local LOSSES_TO_ISOLATE = 2
-- If chance alone loses one attempt in five, it fails fewer than three sound jobs in a million.
local LOSSES_TO_FAIL = 8
local LANES = { "all", "quick" }

local function workers() return call("ZCOUNT", key("workers"), "(" .. now, "+inf") end
local function expiry(ref, id) return call("ZSCORE", key("leases"), ref .. " " .. id) end
local function shards(ref, id) return cjson.decode(call("HGET", key("work", ref), "shares " .. id)) end
local function is_unfinished(ref) return call("SISMEMBER", key("unfinished", owner(ref)), ref) == 1 end
local function is_isolated(ref) return tonumber(field(ref, "losses") or 0) >= LOSSES_TO_ISOLATE end
local function ready(lane, who) return key("ready", lane .. ":" .. who) end

local function enqueue(ref, since)
  local quick = field(ref, "quick") == "1" and not is_isolated(ref)
  for _, lane in ipairs(quick and LANES or { "all" }) do
    call("ZADD", ready(lane, owner(ref)), since, ref)
    call("ZADD", key("owners", lane), number("served", owner(ref)), owner(ref))
  end
end

local function dequeue(ref)
  for _, lane in ipairs(LANES) do
    call("ZREM", ready(lane, owner(ref)), ref)
    if call("EXISTS", ready(lane, owner(ref))) == 0 then call("ZREM", key("owners", lane), owner(ref)) end
  end
end

-- For a job whose fields are stored, and whose values are.
local function start(ref)
  set(ref, "status", "queued", "progress", 0, "held", 0)
  for shard = 0, field(ref, "shares") - 1 do call("RPUSH", key("waiting", ref), shard) end
  count_users(field(ref, "values"), 1)
  call("SADD", key("unfinished"), ref)
  call("SADD", key("unfinished", owner(ref)), ref)
  enqueue(ref, now)
  account("job", ref, field(ref, "reserved") or 0)
end

local function set_progress(ref, id, progress)
  local before = call("HGET", key("work", ref), "progress " .. id) or 0
  call("HSET", key("work", ref), "progress " .. id, progress)
  set(ref, "progress", math.max(math.min(field(ref, "progress") + progress - before, 1), 0))
end

local function end_lease(ref, id)
  call("ZREM", key("leases"), ref .. " " .. id)
  call("HDEL", key("work", ref), "shares " .. id, "progress " .. id, "holder " .. id)
  call("HINCRBY", key("job", ref), "held", -1)
end

local function give_back(ref, id)
  call("LPUSH", key("waiting", ref), unpack(shards(ref, id)))
  set_progress(ref, id, 0)
  end_lease(ref, id)
  enqueue(ref, field(ref, "created_at"))
  if field(ref, "held") == "0" then set(ref, "status", "queued") end
end

local function conclude(ref, status, ...)
  for _, name in ipairs(call("HKEYS", key("work", ref))) do
    local id = name:match("^shares (.*)")
    if id then end_lease(ref, id) end
  end
  call("DEL", key("waiting", ref), key("work", ref), key("findings", ref))
  call("HDEL", key("job", ref), "plan")
  local expires_at = now + field(ref, "retention")
  set(ref, "format", FORMAT, "status", status, "finished_at", now, "expires_at", expires_at, ...)
  call("PEXPIREAT", key("job", ref), expires_at)
  dequeue(ref)
  call("SREM", key("unfinished"), ref)
  call("SREM", key("unfinished", owner(ref)), ref)
  count_users(field(ref, "values"), -1)
  account("job", ref)
  count(status)
  call("PUBLISH", key("ended"), ref)
end

-- A worker stays subscribed to a channel of its own, so Redis sees at once when its process dies.
local function is_connected(worker) return call("PUBSUB", "NUMSUB", key("worker", worker))[2] > 0 end
local function run_id() return call("INFO", "server"):match("run_id:(%x+)") end

-- A restart of Redis disconnects the living too, so a lease from before it has to run out.
local function holder_has_died(ref, id)
  local worker, run = (call("HGET", key("work", ref), "holder " .. id) or ""):match("(%S+) (%S+)")
  return worker and not is_connected(worker) and run == run_id()
end

local function lose_lease(ref, id, lost_error)
  local losses = tonumber(field(ref, "losses") or 0)
  for _, shard in ipairs(shards(ref, id)) do
    losses = math.max(losses, call("HINCRBY", key("work", ref), "losses " .. shard, 1))
  end
  set(ref, "losses", losses)
  count("lost_leases")
  if losses < LOSSES_TO_FAIL then give_back(ref, id) else conclude(ref, "failed", "error", lost_error) end
end

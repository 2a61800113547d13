-- For the API. An operation that declines returns a word that says why.

local SHOWN = {
  "id", "kind", "status", "progress", "error", "series_id", "analysis", "attempts",
  "created_at", "started_at", "finished_at", "expires_at", "fingerprint",
}

-- The ref, the description and the fingerprint of the series that an idempotency key made.
function ops.uploaded(idempotency)
  local ref = call("GET", key("upload", idempotency))
  return ref and exists("series", ref)
    and { ref, unpack(call("HMGET", key("series", ref), "info", "fingerprint")) }
end

function ops.put_series(ref, pieces, first, info, lasts, idempotency, fingerprint)
  if exists("series", ref) then return { ref, info, fingerprint } end
  local earlier = idempotency ~= "" and ops.uploaded(idempotency)
  local answer = earlier or commit_values(ref, pieces, first, #info)
  if answer then return answer end
  call("HSET", key("series", ref), "format", FORMAT, "info", info)
  call("PEXPIRE", key("series", ref), lasts)
  if idempotency ~= "" then
    call("HSET", key("series", ref), "idempotency", idempotency, "fingerprint", fingerprint)
    call("SET", key("upload", idempotency), ref, "PX", retention)
  end
  account("series", ref)
  count_users(ref, 0)
  return { ref, info, fingerprint }
end

-- With its idempotency key, which `index` holds.
local function delete_record(kind, ref, index)
  local idempotency = call("HGET", key(kind, ref), "idempotency")
  if call("DEL", key(kind, ref)) == 0 then return false end
  if idempotency then call("DEL", key(index, idempotency)) end
  account(kind, ref)
  return true
end

function ops.delete_series(ref)
  if not delete_record("series", ref, "upload") then return false end
  count_users(ref, 0)
  return true
end

function ops.show(ref)
  local shown, stored = {}, call("HMGET", key("job", ref), unpack(SHOWN))
  for i, name in ipairs(SHOWN) do shown[name] = stored[i] or nil end
  return stored[1] and cjson.encode(shown)
end

function ops.repeated(idempotency)
  local ref = call("GET", key("once", idempotency))
  return ref and ops.show(ref)
end

-- `bytes` is what the job's fields take, with the room that is reserved for its result.
function ops.submit(ref, values, pieces, first, bytes, idempotency, most_unfinished, ...)
  local earlier = ops.show(ref) or idempotency ~= "" and ops.repeated(idempotency)
  if earlier then return earlier end
  if call("SCARD", key("unfinished", owner(ref))) >= tonumber(most_unfinished) then return "many" end
  if first == "" and not exists("series", values) then return false end
  local refused = commit_values(values, pieces, first, bytes)
  if refused then return refused end
  set(ref, "format", FORMAT, "attempts", 0, "created_at", now)
  set(ref, "values", values, "retention", retention, ...)
  if idempotency ~= "" then
    set(ref, "idempotency", idempotency)
    call("SET", key("once", idempotency), ref, "PX", retention)
  end
  start(ref)
  count("submitted")

  local listing = key("jobs", owner(ref))
  local newest = call("ZRANGE", listing, -1, -1, "WITHSCORES")[2] or 0
  call("ZADD", listing, math.max(now, newest + 1), ref)
  -- Each new job clears two that have expired, which keeps the listing from growing for ever.
  for _, old in ipairs(call("ZRANGE", listing, 0, 1)) do
    if not exists("job", old) then call("ZREM", listing, old) end
  end
  return ops.show(ref)
end

-- A job from a backup, at `position` in the listing. One that was unfinished starts afresh.
function ops.restore_job(ref, values, pieces, first, bytes, position, ...)
  if exists("job", ref) then return end
  local refused = commit_values(values, pieces, first, bytes)
  if refused then return refused end
  set(ref, ...)
  call("ZADD", key("jobs", owner(ref)), position, ref)
  if field(ref, "plan") then return start(ref) end
  call("PEXPIREAT", key("job", ref), field(ref, "expires_at"))
  account("job", ref)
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
  if is_unfinished(ref) then conclude(ref, "canceled") end
  return ops.show(ref)
end

function ops.delete(ref)
  ops.cancel(ref)
  call("ZREM", key("jobs", owner(ref)), ref)
  return delete_record("job", ref, "once")
end

function ops.migrate(kind, ref)
  if call("HEXISTS", key("ledger"), kind .. " " .. ref) == 1 then return end
  account(kind, ref)
  if kind ~= "job" or not is_unfinished(ref) then return end
  call("SADD", key("unfinished"), ref)
  if exists("waiting", ref) then enqueue(ref, field(ref, "created_at")) end
end

-- Hands on the shards of dead workers and, if `silent_too`, of leases that have run out. Returns
-- how many leases were lost, and whether format 1's indexes show that there is more to migrate.
function ops.reap(lost_error, silent_too)
  account_for_expiries()
  for _, worker in ipairs(call("ZRANGE", key("workers"), 0, -1)) do
    if not is_connected(worker) then call("ZREM", key("workers"), worker) end
  end
  local lost = 0
  for _, held in ipairs(call("ZRANGE", key("leases"), 0, -1)) do
    local ref, id = held:match("(%S+) (%S+)")
    -- An earlier turn of this loop may have failed the job.
    local ends = expiry(ref, id)
    if ends and (silent_too == "1" and tonumber(ends) < now or holder_has_died(ref, id)) then
      lose_lease(ref, id, lost_error)
      lost = lost + 1
    end
  end
  if call("DEL", key("due"), key("quick"), key("delivered")) > 0 then
    call("HDEL", key("totals"), "format")
  end
  return { lost, number("totals", "format") < FORMAT }
end

-- Format 1 left deleted data in the append-only file, so a rewrite is due.
function ops.migrated()
  call("HSET", key("totals"), "format", FORMAT)
  count("deletions")
end

function ops.stats()
  local used, most = memory()
  return {
    "workers", workers(), "unfinished", call("SCARD", key("unfinished")),
    "leases", call("ZCARD", key("leases")), "used_memory", used, "most_memory", most,
    unpack(call("HGETALL", key("totals"))),
  }
end

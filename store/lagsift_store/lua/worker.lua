-- For workers. An operation on a lease that is no longer live returns nothing.

-- Takes about `seconds` of one core's work, and leaves the other workers their part of the rest.
function ops.claim(worker, seconds, ref)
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
  if is_connected(worker) then
    call("HSET", key("work", ref), "holder " .. id, worker .. " " .. run_id())
  end
  call("ZADD", key("leases"), now + lease, ref .. " " .. id)
  call("HSETNX", key("job", ref), "started_at", now)
  set(ref, "status", "running", "attempts", attempts)

  -- The owner goes to the back of the lanes, and so does what is left of the job.
  call("HSET", key("served"), owner(ref), now)
  for _, lane in ipairs(LANES) do call("ZADD", key("owners", lane), "XX", now, owner(ref)) end
  if waiting > #taken then enqueue(ref, now) else dequeue(ref) end
  return cjson.encode({
    ref = ref, number = id, shards = taken, shard_count = field(ref, "shares") + 0,
    kind = field(ref, "kind"), values_ref = field(ref, "values"), work = field(ref, "work") + 0,
    quick = field(ref, "quick") == "1", isolated = is_isolated(ref),
    reserved = tonumber(field(ref, "reserved") or 0),
    wants_help = waiting > #taken and workers() > call("ZCARD", key("leases")),
  })
end

-- From the job whose turn it is, of those that have waited for `patience`. The owners that follow
-- are passed over.
function ops.claim_next(worker, seconds, lane, patience, ...)
  local passed_over = {}
  for _, who in ipairs({ ... }) do passed_over[who] = true end
  for _, who in ipairs(call("ZRANGE", key("owners", lane), 0, -1)) do
    local ref = call("ZRANGEBYSCORE", ready(lane, who), 0, now - patience, "LIMIT", 0, 1)[1]
    if ref and not passed_over[who] then
      local claimed = ops.claim(worker, seconds, ref)
      if claimed then return claimed end
      dequeue(ref) -- Its records were removed by hand, and it must not block the lane.
    end
  end
  return false
end

-- Does a job other than this one wait, with no worker at all?
function ops.others_wait(own)
  for _, who in ipairs(call("ZRANGE", key("owners", "all"), 0, -1)) do
    for _, ref in ipairs(call("ZRANGE", ready("all", who), 0, call("ZCARD", key("leases")) + 1)) do
      if ref ~= own and (field(ref, "held") or "0") == "0" then return true end
    end
  end
  return false
end

-- Returns the milliseconds for which workers have held the job, in all.
function ops.renew(ref, id, progress)
  local was = expiry(ref, id)
  if not was then return false end
  set_progress(ref, id, progress)
  call("ZADD", key("leases"), now + lease, ref .. " " .. id)
  return call("HINCRBY", key("job", ref), "ran", math.max(math.min(now + lease - was, lease), 0))
end

-- Returns the other leases' partial results to the last lease, which then has the merge to do.
function ops.deposit(ref, id, progress, partials)
  if not ops.renew(ref, id, progress) then return false end
  if field(ref, "held") == "1" and not exists("waiting", ref) then
    return call("HVALS", key("findings", ref))
  end
  call("HSET", key("findings", ref), id, partials)
  end_lease(ref, id)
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

function ops.beat(worker, lasts)
  call("ZADD", key("workers"), now + lasts, worker)
  call("ZREMRANGEBYSCORE", key("workers"), 0, now)
end

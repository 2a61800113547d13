-- Admission control: who holds how many bytes, and whether there is room for more.

local FULLEST = 0.8 -- The rest of Redis's memory is for buffers and partial results.
local INDEX_BYTES = 500 -- What a record takes in the ledger, the listing and the like.

local function memory()
  -- Redis counts Lua's garbage, which holds copies of the last large arguments.
  if collectgarbage("count") > 1024 then collectgarbage() end
  local info = call("INFO", "memory")
  return tonumber(info:match("used_memory:(%d+)")), tonumber(info:match("maxmemory:(%d+)"))
end

local function add(hash, who, change)
  if change == 0 then return end
  call("HINCRBY", key(hash), who, change)
  count(hash, change)
end

-- Brings the ledger up to date with a record, which keeps `reserved` bytes to grow into.
local function account(kind, ref, reserved)
  local name, entry = key(kind, ref), kind .. " " .. ref
  local had, had_reserved = (call("HGET", key("ledger"), entry) or "0 0"):match("(%d+) (%d+)")
  local bytes, lifetime = call("MEMORY", "USAGE", name, "SAMPLES", 0), call("PTTL", name)
  if lifetime == -2 then
    bytes, reserved = 0, 0
    call("HDEL", key("ledger"), entry)
    count("deletions")
  else
    reserved = tonumber(reserved or 0)
    bytes = bytes + INDEX_BYTES + reserved
    call("HSET", key("ledger"), entry, bytes .. " " .. reserved)
  end
  if lifetime < 0 then
    call("ZREM", key("expiries"), entry)
  else
    call("ZADD", key("expiries"), now + lifetime + 1, entry)
  end
  add("usage", owner(ref), bytes - had)
  add("reserved", owner(ref), reserved - had_reserved)
end

local function account_for_expiries()
  for _, entry in ipairs(call("ZRANGEBYSCORE", key("expiries"), 0, now, "LIMIT", 0, 500)) do
    account(entry:match("(%S+) (%S+)"))
  end
end

-- Why the owner of `ref` cannot store so many more bytes, if it cannot. The quota "dynamic" lets an
-- owner hold no more than stays free: the threshold of Choudhury and Hahne (1998), with alpha 1.
local function refusal(ref, adding)
  account_for_expiries()
  local used, most = memory()
  local capacity = most > 0 and FULLEST * most or math.huge
  local held = number("usage", owner(ref)) + adding
  local free = capacity - used - number("totals", "reserved") - adding
  local function reason(released)
    if free + released < 0 then return "full" end
    local allowed = quota == "dynamic" and free + released or tonumber(quota) or math.huge
    if held - released > allowed then return "quota" end
  end
  if adding > capacity then return "oversized" end
  return reason(0) and (reason(number("reserved", owner(ref))) or "reserved")
end

-- Values live as long as their series, and as long as any unfinished job needs them.
local function count_users(ref, change)
  if call("HINCRBY", key("values", ref), "users", change) > 0 then
    call("PERSIST", key("values", ref))
  else
    call("PEXPIRE", key("values", ref), call("PTTL", key("series", ref)))
  end
  account("values", ref)
end

-- A script that held a long series would block Redis, so all pieces but the first are staged:
-- written beforehand, into reserved room, to expire unless they are committed.
function ops.stage(ref, bytes, lasts)
  local refused = refusal(ref, tonumber(bytes))
  if refused then return refused end
  call("HSET", key("values", ref), "users", 0)
  call("PEXPIRE", key("values", ref), lasts)
  account("values", ref, bytes)
end

function ops.staged(ref, bytes_left) account("values", ref, bytes_left) end

function ops.unstage(ref)
  if call("HEXISTS", key("values", ref), "pieces") == 1 then return end
  call("DEL", key("values", ref))
  account("values", ref)
end

-- `first` is empty if the values are stored already. `adding` is what else the request stores.
local function commit_values(ref, pieces, first, adding)
  local staged = first ~= "" and tonumber(pieces) > 1
  if staged and call("HLEN", key("values", ref)) ~= tonumber(pieces) then return "lapsed" end
  local refused = refusal(ref, adding + #first)
  if refused or first == "" then return refused end
  call("HSET", key("values", ref), "pieces", pieces, "piece 0", first)
end

-- For a result that has outgrown its reservation.
function ops.has_room(bytes)
  local used, most = memory()
  return most == 0 or used + number("totals", "reserved") + bytes < most
end

-- The append-only file no longer holds the data of the first so many deletions.
function ops.erased(deletions)
  call("HSET", key("totals"), "erased", math.max(deletions, number("totals", "erased")))
end

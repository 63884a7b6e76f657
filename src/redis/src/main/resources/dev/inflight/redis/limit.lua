-- Applies one client's report to a limit and decides its request, atomically and by Redis's clock.
--
-- KEYS[1] is a hash: "version" is the format, and "state" a MessagePack table of clients, rate windows and announced
-- quotas. Times are microseconds. ScriptRequest writes the arguments, and ScriptReply reads the result.
--
-- Slots bound the calls in flight. A client reports how many it holds as an absolute number, so it can neither free
-- another's slot nor leak its own.
--
-- Reservations are future start times. Each is logged at its deadline, after which the client may not use it, so no
-- window can overfill whatever becomes of the client. A later report moves it to its actual start, or refunds it.

local FORMAT_VERSION = '2'
local LOG_BUCKET_COUNT, TIME_RESOLUTION = 512, 500 -- Reservations.java has the same resolution.
local CATCH_UP = 10000 -- How much of a wait for the log the pacing makes up for.
local MIN_BATCH_SIZE, MAX_ROUND = 5, 500000 -- The minimum applies while one batch of each client fits in MAX_ROUND.
local MAX_PACING_WAIT, MAX_LOG_WAIT = 10000000, 1000000 -- A later start is not reserved yet.
local TURN_ROUND_TRIPS = 60 -- A slot is idle for two round trips when it changes clients.
local REPORT_TIMEOUT = 2500000 -- A busy client reports at least once a second.
local SERVER_CHECK_INTERVAL = 100000
local MAX_FAILOVER_DURATION = 60000000 -- Clients may use a replaced master for this long after its last replicated write.
local MAX_QUOTA_COUNT, MAX_QUOTA_RETENTION = 32, 25 * 3600000000
local UNLIMITED, NEVER = 2 ^ 31 - 1, math.huge
local COUNT, WEIGHT = 1, 2
local min, max, floor, ceil = math.min, math.max, math.floor, math.ceil

local key = KEYS[1]
local argumentIndex = 0
local function readString()
  argumentIndex = argumentIndex + 1
  return ARGV[argumentIndex]
end
local function readNumber()
  return tonumber(readString())
end
local function readList(readElement)
  local list = {}
  for index = 1, readNumber() do
    list[index] = readElement()
  end
  return list
end
local function readAdjustment()
  return {time = readNumber(), cost = readNumber()}
end

local clientId, sequence, lease, leaving = readString(), readNumber(), readNumber(), readNumber() == 1
local seen = {time = readNumber(), sequence = readNumber(), pauseEnd = readNumber(), active = readNumber() == 1, used = {}}
local maxInFlight = readNumber()
local rates = readList(function()
  local rate = {id = readString(), period = readNumber(), amount = readNumber(), burst = readNumber()}
  seen.used[rate.id] = readNumber()
  return rate
end)
local minRoundTrip, roundTrip, leadTime, allowedDelay = readNumber(), readNumber(), readNumber(), readNumber()
local inFlight, heldSlots, demand = readNumber(), readNumber(), readNumber()
local learnedConcurrency, learnedRate, pause = readNumber(), readNumber(), readNumber()
local adjustments = {readList(readAdjustment), readList(readAdjustment)} -- By COUNT and WEIGHT.
local announcements = readList(function()
  return {name = readString(), unit = readString(), limit = readNumber(), remaining = readNumber(),
          reset = readNumber(), continuous = readNumber(), age = readNumber()}
end)
local extraStartCount, weights = readNumber(), readList(readNumber)

-- The state ------------------------------------------------------------------------------------------------------------

local function createWindow(id, period)
  return {period = period, unit = id:sub(1, 1) == 'w' and WEIGHT or COUNT, log = {}, paidUntil = 0, credit = 0}
end

local function getBucketLength(window)
  return TIME_RESOLUTION * ceil(window.period / LOG_BUCKET_COUNT / TIME_RESOLUTION)
end

local function addToLog(window, time, cost)
  local bucket = ceil(time / getBucketLength(window))
  window.log[bucket] = (window.log[bucket] or 0) + cost
  return bucket
end

local function createState()
  return {now = 0, clockOffset = 0, pauseEnd = 0, recoveryEnd = 0, lossStart = 0, lossEnd = 0,
          clients = {}, windows = {}, quotas = {}}
end

-- Format 1 counts time from "epoch", and keeps each log as a linked list in further fields of the hash.
local function convertFormat1(old)
  local converted, nodeFields = createState(), {}
  converted.now = old.epoch + old.now
  converted.pauseEnd, converted.recoveryEnd = old.epoch + old.pauseEnd, old.epoch + old.recoveryEnd
  for id, oldWindow in pairs(old.windows) do
    local window, node = createWindow(id, oldWindow.period), oldWindow.head
    -- Its pacing was slower by one part in 1024.
    window.paidUntil = converted.now + (oldWindow.paidUntil - old.now) * 1023 / 1024
    window.credit, window.amount = oldWindow.credit, oldWindow.amount
    while node do
      local cost, nextNode = oldWindow.tailCost, nil
      if node ~= oldWindow.tail then
        nodeFields[#nodeFields + 1] = string.format('%s:%d', id, node)
        cost, nextNode = cmsgpack.unpack(redis.call('HGET', key, nodeFields[#nodeFields]))
      end
      addToLog(window, old.epoch + (node + 1) * max(250, ceil(window.period / 1024)), cost)
      node = nextNode
    end
    for _, other in pairs(old.clients) do
      addToLog(window, old.epoch + other.seenAt + other.lease, other.pending[window.unit])
    end
    converted.windows[id] = window
  end
  for id, other in pairs(old.clients) do
    converted.clients[id] = {seenAt = old.epoch + other.seenAt, lease = other.lease, maxInFlight = other.maxInFlight,
      rates = other.rates, slots = other.held[COUNT], demand = 0, share = 0, turnEnd = 0}
  end
  for name, quota in pairs(old.quotas) do
    converted.quotas[name] = {name = name:match(':(.*)'), unit = quota.unit, limit = quota.limit, at = old.epoch + quota.at,
      remaining = max(0, quota.remaining), reset = quota.resetAt - quota.at, continuous = quota.continuous and 1 or 0}
  end
  return converted, nodeFields
end

local stored = redis.call('HMGET', key, 'version', 'state')
local state, obsoleteFields = createState(), {}
if stored[1] == FORMAT_VERSION then
  state = cmsgpack.unpack(stored[2])
elseif stored[1] == '1' then
  state, obsoleteFields = convertFormat1(cmsgpack.unpack(stored[2]))
elseif stored[1] then
  return redis.error_reply('ERR the limit is stored in a format that needs a later inflight-redis')
end
local clients, windows, quotas = state.clients, state.windows, state.quotas

-- Time never goes back, even if the clock does or another server takes over.
local time = redis.call('TIME')
local previousTime, wallTime = state.now, time[1] * 1000000 + time[2]
local now = max(wallTime + state.clockOffset, previousTime + 1, seen.time + 1)
state.now, state.clockOffset = now, now - wallTime

-- Leases and lost state ------------------------------------------------------------------------------------------------

local record = clients[clientId]
local isRepeated = record and sequence <= record.sequence
for id, other in pairs(clients) do
  if other.seenAt + other.lease <= now then
    clients[id] = nil
  elseif other.seenAt + REPORT_TIMEOUT <= now then
    other.demand, other.refusedAt = 0, nil
  end
end

-- The state may lack what happened between lossStart and lossEnd.
local function recordLoss(since)
  state.lossStart, state.lossEnd = state.lossEnd + lease > now and min(state.lossStart, since) or since, now
end

-- Nothing is granted during a recovery, so that every client has time to report what it holds and what it saw used.
local function extendRecovery(endTime)
  state.recoveryEnd = max(state.recoveryEnd, endTime)
end

-- INFO reveals a restart or a failover to a client that has seen nothing yet. An ACL may forbid it.
local info = (not record or now - previousTime > SERVER_CHECK_INTERVAL) and redis.pcall('INFO', 'server', 'memory')
local mayEvict = false
if type(info) == 'string' then
  local runId, uptime = info:match('run_id:(%x+)'), (info:match('uptime_in_seconds:(%d+)') or NEVER) * 1000000
  if state.runId and state.runId ~= runId then
    recordLoss(previousTime)
    extendRecovery((now - previousTime < MAX_FAILOVER_DURATION or uptime < lease) and now + min(lease, REPORT_TIMEOUT) or 0)
  end
  state.runId = runId
  mayEvict = info:find('maxmemory:[1-9]') and not info:find('maxmemory_policy:noeviction')
end

local isRolledBack = record and record.sequence < seen.sequence
if not stored[1] or seen.time > previousTime or isRolledBack or (not record and seen.time + lease > now) then
  recordLoss(isRolledBack and record.seenAt or min(previousTime, max(0, seen.time - 1)))
end
local sawLostState = not isRepeated and state.lossStart < seen.time and seen.time < state.lossEnd
if sawLostState and seen.active then
  extendRecovery(state.lossEnd + lease)
end
if not clients[clientId] and inFlight > 0 and maxInFlight < UNLIMITED and seen.time > 0 then
  extendRecovery(now + lease) -- Its lease ended while it held slots, so those of others may have too.
end

local client = record or {turnEnd = 0}
clients[clientId] = client
client.seenAt, client.lease, client.woken, client.demand = now, lease, nil, demand
client.maxInFlight, client.rates, client.leadTime = maxInFlight, rates, leadTime
client.learnedConcurrency, client.learnedRate = learnedConcurrency, learnedRate
state.minRoundTrip = minRoundTrip > 0 and min(state.minRoundTrip or NEVER, minRoundTrip) or state.minRoundTrip

local function wakeClient(id)
  if not clients[id].woken and id ~= clientId then
    clients[id].woken = true
    -- An ACL may forbid the channel. The client then finds out at its next report.
    redis.pcall('PUBLISH', 'inflight:wake:' .. id:match('^[^:]*'), id)
  end
end

-- Rate windows ---------------------------------------------------------------------------------------------------------

-- Half a percent longer than the period, as in a local limit, since calls reach the server with uneven delays.
local function getPaddedPeriod(window)
  return window.period + min(window.period / 200, 100000)
end

-- A client knows this clock only to within a round trip, so it starts late and reports late. The part of that error
-- which all clients have in common shifts every start alike, and need not be waited for.
local function getExpiry(window, bucket)
  return bucket * getBucketLength(window) + getPaddedPeriod(window) - (state.minRoundTrip or 0)
end

-- The strictest configuration of any live client applies.
local limits, concurrencyLimit = {}, UNLIMITED
for _, other in pairs(clients) do
  concurrencyLimit = min(concurrencyLimit, other.maxInFlight)
  for _, rate in ipairs(other.rates) do
    windows[rate.id] = windows[rate.id] or createWindow(rate.id, rate.period)
    local limit = limits[rate.id] or {window = windows[rate.id], amount = NEVER, burst = NEVER}
    limit.amount, limit.burst = min(limit.amount, rate.amount), min(limit.burst, rate.burst)
    limits[rate.id] = limit
  end
end
for _, limit in pairs(limits) do
  local window = limit.window
  if window.amount and window.amount ~= limit.amount and window.paidUntil > now then
    window.paidUntil = now + min((window.paidUntil - now) * window.amount / limit.amount, window.period)
  end
  if now - window.paidUntil > window.period then
    window.credit = 0
  end
  window.amount, limit.spacing = limit.amount, getPaddedPeriod(window) / limit.amount
end

-- Removes what has expired. Returns the cost that remains, and its first and last bucket.
local function trimLog(window)
  local used, firstBucket, lastBucket = 0, NEVER, 0
  local expiredBucket = (now - getExpiry(window, 0)) / getBucketLength(window)
  for bucket, cost in pairs(window.log) do
    if cost <= 0 or bucket <= expiredBucket then
      window.log[bucket] = nil
    else
      used = used + cost
      firstBucket, lastBucket = bucket < firstBucket and bucket or firstBucket, bucket > lastBucket and bucket or lastBucket
    end
  end
  return used, firstBucket, lastBucket
end

local function adjustLog(window, adjustment)
  local bucket = ceil(adjustment.time / getBucketLength(window))
  if adjustment.cost < 0 and not window.log[bucket] and window.restoredBucket and getExpiry(window, bucket) > now then
    addToLog(window, window.restoredBucket * getBucketLength(window), adjustment.cost)
  else
    addToLog(window, adjustment.time == 0 and now or adjustment.time, adjustment.cost)
  end
end

local function adjustPacing(limit, cost)
  local window = limit.window
  if cost > 0 then
    window.paidUntil = max(window.paidUntil, now) + min(cost, limit.amount) * limit.spacing
  elseif -cost <= limit.burst then
    window.paidUntil = max(min(window.paidUntil, now), window.paidUntil + cost * limit.spacing)
  else -- The burst cannot hold the refund.
    window.credit = min(limit.amount, window.credit - cost)
  end
end

local function applyAdjustments(id, window)
  local missingCost = sawLostState and seen.used[id] and seen.used[id] - trimLog(window) or 0
  if missingCost > 0 then
    window.restoredBucket = addToLog(window, now, missingCost)
  end
  local netCost = 0
  for _, adjustment in ipairs(seen.used[id] and adjustments[window.unit] or {}) do
    netCost = netCost + adjustment.cost
    if record then
      adjustLog(window, adjustment)
    end
  end
  if not record then -- Without the client's sequence number, a refund might be applied twice.
    netCost = max(0, netCost)
    addToLog(window, now, netCost)
  end
  adjustPacing(limits[id], netCost)
end

-- The report -----------------------------------------------------------------------------------------------------------

local function applyPause(pauseEnd)
  if pauseEnd > max(now, state.pauseEnd) then
    state.pauseEnd = pauseEnd
    for id in pairs(clients) do
      wakeClient(id)
    end
  end
end

-- Quotas are only relayed. The library estimates what remains of them.
local quotaCount = 0
for name, quota in pairs(quotas) do
  quotas[name] = now < quota.at + min(max(quota.reset, lease), MAX_QUOTA_RETENTION) and quota or nil
  quotaCount = quotaCount + (quotas[name] and 1 or 0)
end

if not isRepeated then
  client.sequence, client.slots = sequence, heldSlots
  for id, limit in pairs(limits) do
    applyAdjustments(id, limit.window)
  end
  applyPause(max(now + pause, seen.pauseEnd))
  for _, quota in ipairs(announcements) do
    local name = quota.unit .. ':' .. quota.name
    quota.at, quota.age, quota.clientId = now - quota.age, nil, clientId
    if quotas[name] and quotas[name].at <= quota.at or not quotas[name] and quotaCount < MAX_QUOTA_COUNT then
      quotaCount, quotas[name] = quotaCount + (quotas[name] and 0 or 1), quota
    end
  end
end

for id, window in pairs(windows) do
  local limit = limits[id] or {}
  limit.used, limit.nextBucket, limit.lastBucket = trimLog(window)
  limit.freedCost, limit.freedAt = 0, 0
  windows[id] = (limits[id] or limit.used > 0) and window or nil
end
local blockedUntil = max(state.pauseEnd, state.recoveryEnd)

local busyIds, busyRank, backloggedCount, longestLeadTime = {}, 0, 1, leadTime
for id, other in pairs(clients) do
  if other.demand > 0 then
    busyIds[#busyIds + 1], busyRank = id, busyRank + (id < clientId and 1 or 0)
  end
  if other ~= client and (other.backloggedUntil or 0) > now then
    backloggedCount, longestLeadTime = backloggedCount + 1, max(longestLeadTime, other.leadTime)
  end
end

-- Slots ----------------------------------------------------------------------------------------------------------------

-- Divides the slots equally, as far as there is demand. Returns each busy client's share, and who gets one of the
-- slots that remain: those whose turn it is, and then those whose last turn is longest ago.
local function divideSlots()
  local shares, turns, unsatisfiedIds, slotCount, clientCount, turnCount = {}, {}, {}, concurrencyLimit, #busyIds, 0
  table.sort(busyIds, function(first, second) return clients[first].demand < clients[second].demand end)
  for _, id in ipairs(busyIds) do
    shares[id] = min(clients[id].demand, floor(slotCount / clientCount))
    if shares[id] == clients[id].demand then
      slotCount, clientCount = slotCount - shares[id], clientCount - 1
    else
      unsatisfiedIds[#unsatisfiedIds + 1], turnCount = id, slotCount % clientCount
    end
  end
  local function getTurnOrder(id)
    return clients[id].slots > shares[id] and now < clients[id].turnEnd and -1 or clients[id].turnEnd
  end
  table.sort(unsatisfiedIds, function(first, second)
    return getTurnOrder(first) < getTurnOrder(second) or (getTurnOrder(first) == getTurnOrder(second) and first < second)
  end)
  for index = 1, turnCount do
    turns[unsatisfiedIds[index]] = 1
  end
  return shares, turns, turnCount
end

-- Returns how many slots the client may use until its turn ends.
local function grantSlots()
  local shares, turns, turnCount = divideSlots()
  local freeCount = concurrencyLimit
  for _, other in pairs(clients) do
    freeCount = freeCount - other.slots
  end
  local target = max(0, min((shares[clientId] or 0) + (turns[clientId] or 0), client.slots + freeCount))
  freeCount = freeCount - max(0, target - client.slots)
  client.slots, client.share = max(client.slots, target), min(target, shares[clientId] or 0)
  if target > client.share and client.turnEnd <= now then
    client.turnEnd = now + ceil(TURN_ROUND_TRIPS * roundTrip * turnCount / concurrencyLimit)
  end
  for id, share in pairs(shares) do
    local missingCount = share + (turns[id] or 0) - clients[id].slots
    if share < min(clients[id].share, clients[id].slots) or (missingCount > 0 and freeCount > 0) then
      wakeClient(id)
    end
    freeCount = freeCount - max(0, missingCount)
  end
  return target
end

-- Reservations ---------------------------------------------------------------------------------------------------------

-- A weight above the budget, which another client's configuration can cause, starts in an empty window.
local function getCost(limit, weight)
  return min(limit.window.unit == WEIGHT and weight or 1, limit.amount)
end

-- Returns when the pacing allows a start, and when the logs do.
local function getReadyTimes(weight)
  local pacedAt, freedAt = now, now
  for _, limit in pairs(limits) do
    local window, cost = limit.window, getCost(limit, weight)
    while limit.used - limit.freedCost + cost > limit.amount and limit.nextBucket <= limit.lastBucket do
      limit.freedCost = limit.freedCost + (window.log[limit.nextBucket] or 0)
      limit.freedAt, limit.nextBucket = getExpiry(window, limit.nextBucket), limit.nextBucket + 1
    end
    pacedAt = max(pacedAt, window.paidUntil - (max(0, limit.burst - cost) + window.credit) * limit.spacing)
    freedAt = max(freedAt, limit.freedAt)
  end
  return floor(pacedAt), ceil(freedAt)
end

-- Returns how much of the pacing the start takes.
local function chargeStart(weight, startTime)
  local duration = 0
  for _, limit in pairs(limits) do
    local window, cost = limit.window, getCost(limit, weight)
    local creditUsed = max(0, min(window.credit, (window.paidUntil - startTime) / limit.spacing))
    local paidFrom = max(window.paidUntil - creditUsed * limit.spacing, now, startTime - max(CATCH_UP, cost * limit.spacing))
    window.paidUntil, window.credit = paidFrom + cost * limit.spacing, window.credit - creditUsed
    local bucket = addToLog(window, startTime + allowedDelay, cost)
    limit.used, limit.nextBucket, limit.lastBucket = limit.used + cost, min(limit.nextBucket, bucket), max(limit.lastBucket, bucket)
    duration = max(duration, cost * limit.spacing)
  end
  return duration
end

-- Clients whose first waiter could not be reserved for are served in order, so light calls cannot starve a heavy one.
local function findFirstRefused()
  local firstId
  for id, other in pairs(clients) do
    if other.refusedAt and (not firstId or other.refusedAt < clients[firstId].refusedAt) then
      firstId = id
    end
  end
  return firstId
end

-- Appends a batch to the schedule. Backlogged clients get batches of one length and ask again equally long before
-- theirs ends, so they alternate whatever their distance from Redis. Returns the delays, and when to ask again.
local function reserveStarts(maxCount)
  local delays, batchDuration, firstRefusedId = {}, 0, findFirstRefused()
  if firstRefusedId and firstRefusedId ~= clientId then
    return delays, now + REPORT_TIMEOUT
  end
  for index = 1, maxCount do
    local pacedAt, freedAt = getReadyTimes(weights[index])
    local reservableAt = max(pacedAt - MAX_PACING_WAIT, freedAt > pacedAt + MAX_LOG_WAIT and freedAt - MAX_LOG_WAIT or 0)
    local round = batchDuration * backloggedCount
    if index == 1 and reservableAt > now then
      return delays, reservableAt
    elseif reservableAt > now or (round >= 2 * longestLeadTime and (index > MIN_BATCH_SIZE or round >= MAX_ROUND)) then
      client.backloggedUntil = now + delays[#delays] + longestLeadTime
      break
    end
    delays[index] = max(pacedAt, freedAt) - now
    local duration = chargeStart(weights[index], now + delays[index])
    batchDuration = batchDuration + (delays[index] > 0 and duration or 0)
  end
  return delays, now + delays[#delays] - longestLeadTime
end

-- The decision ---------------------------------------------------------------------------------------------------------

local slotTarget = 0
client.share = 0
if now >= blockedUntil then
  slotTarget = grantSlots()
end

if not isRepeated then
  local maxCount = min(#weights, (concurrencyLimit == UNLIMITED and NEVER or max(0, slotTarget - inFlight)) + extraStartCount)
  local delays, nextRequestAt, wasRefused = {}, 0, client.refusedAt
  client.backloggedUntil, client.refusedAt = #weights == 0 and demand > 0 and client.backloggedUntil or nil, nil
  if maxCount > 0 and now >= blockedUntil and (slotTarget > 0 or concurrencyLimit == UNLIMITED) then
    client.refusedAt = wasRefused
    delays, nextRequestAt = reserveStarts(maxCount)
    client.refusedAt = #delays == 0 and (wasRefused or now) or nil
  end
  local nextRefusedId = wasRefused and not client.refusedAt and findFirstRefused()
  if nextRefusedId then
    wakeClient(nextRefusedId)
  end
  client.batch = cmsgpack.pack(now, nextRequestAt, delays) -- A repeated request gets the same answer.
end

-- Returns the mean of the busy clients' adaptive estimates in thousandths, or 0 unless several have one.
local function getMeanEstimate(field)
  local sum, count = 0, 0
  for _, id in ipairs(busyIds) do
    sum, count = sum + clients[id][field], count + (clients[id][field] > 0 and 1 or 0)
  end
  return client[field] > 0 and count > 1 and ceil(1000 * sum / count) or 0
end

local usedCosts, otherQuotas = {}, {}
for index, rate in ipairs(rates) do
  usedCosts[index] = min(limits[rate.id].used, 2 ^ 53)
end
local expiresAt = max(blockedUntil, now + lease)
for _, quota in pairs(quotas) do
  expiresAt = max(expiresAt, quota.at + min(quota.reset, MAX_QUOTA_RETENTION))
  if quota.clientId ~= clientId then
    otherQuotas[#otherQuotas + 1] = {quota.name, quota.unit, min(quota.limit, 2 ^ 53), min(quota.remaining, 2 ^ 53),
      quota.reset, quota.continuous, quota.at}
  end
end
local batchTime, nextRequestAt, delays = cmsgpack.unpack(client.batch)
local reply = {now, state.pauseEnd, blockedUntil, concurrencyLimit, client.slots, client.share, slotTarget, client.turnEnd,
  getMeanEstimate('learnedConcurrency'), getMeanEstimate('learnedRate'), max(#busyIds, busyRank + 1), busyRank,
  mayEvict and 1 or 0, longestLeadTime, nextRequestAt, batchTime, delays, usedCosts, otherQuotas}

if leaving then
  clients[clientId] = nil
end
for _, other in pairs(clients) do
  expiresAt = max(expiresAt, other.seenAt + other.lease)
end
local longestPeriod = 0
for id, window in pairs(windows) do
  longestPeriod = max(longestPeriod, window.period)
  expiresAt = max(expiresAt, limits[id] and limits[id].lastBucket * getBucketLength(window) or 0)
end
redis.call('HSET', key, 'version', FORMAT_VERSION, 'state', cmsgpack.pack(state))
for _, field in ipairs(obsoleteFields) do
  redis.call('HDEL', key, field)
end
redis.call('PEXPIRE', key, string.format('%d', ceil((expiresAt + longestPeriod - now) / 1000)))
return reply

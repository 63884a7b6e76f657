-- Applies one client's usage report to a limit and decides its request, atomically and by Redis's clock.
--
-- KEYS[1] is a hash. "version" is the format, "state" is a MessagePack table of clients, rate windows and announced
-- quotas, and each other field is a node of a window's log: a linked list of time slots and the cost started in each.
-- Times are microseconds since the state's creation. ScriptRequest writes the arguments; ScriptReply reads the result.
--
-- A client reports what it holds as absolute numbers, so it can neither free another's permit nor leak its own. A
-- granted permit is "pending", and counts in every window, until the client reports its start. Only then is it logged,
-- so no delay between the grant and the start can overfill a window.

local FORMAT_VERSION = '1'
local LOG_SLOT_COUNT, MIN_LOG_SLOT = 1024, 250
local CATCH_UP = 10000 -- Lateness of a waiting client that pacing makes up for.
local IDLE_CATCH_UP, HIGH_RATE_SPACING = 4000, 200 -- A rate finer than a round trip starts in small batches.
local TICKET_SPAN, TICKET_TOLERANCE = 5000, 500
local WAKE_TIMEOUT = 250000 -- How long free permits are kept for a client that has been woken.
local WAITER_TIMEOUT = 2500000 -- A waiting client reports at least once a second.
local QUOTA_RETENTION, QUOTA_RESET_TOLERANCE, MAX_QUOTA_COUNT = 60000000, 1000000, 16
local ADAPTIVE_HEADROOM = 1.1
local RESERVE_DIVISOR = 8 -- A client may reserve this fraction of what is free.
local NEVER = math.huge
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

local clientId, sequence, lease = readString(), readNumber(), readNumber()
local seen = {epoch = readNumber(), sequence = readNumber(), recent = readNumber() == 1, pause = readNumber()}
local maxInFlight = readNumber()
seen.used = {}
local rates = readList(function()
  local rate = {id = readString(), period = readNumber(), amount = readNumber(), burst = readNumber()}
  seen.used[rate.id] = readNumber()
  return rate
end)
local function readUnits()
  return {readNumber(), readNumber()} -- A count and a weight.
end
local COUNT, WEIGHT = 1, 2
local held, pending, unused, unannounced = readUnits(), readUnits(), readUnits(), readUnits()
local pause = readNumber()
local corrections = readList(function()
  return {loggedAt = readNumber(), weight = readNumber()}
end)
local announcements = readList(function()
  return {name = readString(), unit = readString(), limit = readNumber(), remaining = readNumber(),
          reset = readNumber(), continuous = readNumber() == 1}
end)
local waiterCount, reserveHeld, reserveRequested, leaving = readNumber(), readNumber(), readNumber(), readNumber() == 1
local learnedConcurrency, learnedRate, mayExceedLearned = readNumber(), readNumber(), readNumber() == 1
local runs = readList(readUnits) -- The first waiters, as runs of equal weight.

local stored = redis.call('HMGET', key, 'version', 'state')
if stored[1] and stored[1] ~= FORMAT_VERSION then
  return {-1}
end
local time = redis.call('TIME')
local wallTime = time[1] * 1000000 + time[2]
local state = stored[2] and cmsgpack.unpack(stored[2])
  or {epoch = wallTime, now = 1, pauseEnd = 0, recoveryEnd = 0, clients = {}, windows = {}, quotas = {}}
local now = max(state.now, wallTime - state.epoch)
state.now = now
local clients, windows, quotas = state.clients, state.windows, state.quotas

-- Rate windows ---------------------------------------------------------------------------------------------------------

local function getSlotLength(window)
  return max(MIN_LOG_SLOT, ceil(window.period / LOG_SLOT_COUNT))
end

-- Half a percent longer than the period, as in a local limit, since calls reach the server with uneven delays.
local function getLogDuration(window)
  return window.period + min(window.period / 200, 100000) + getSlotLength(window)
end

local function getSlotExpiry(window, slot)
  return slot * getSlotLength(window) + getLogDuration(window)
end

local function getNodeField(window, slot)
  return string.format('%s:%d', window.id, slot)
end

local function readNode(window, slot)
  if slot == window.tail then
    return window.tailCost
  end
  local node = redis.call('HGET', key, getNodeField(window, slot))
  if node then
    return cmsgpack.unpack(node)
  end
end

local function appendToLog(window, cost)
  if cost <= 0 then
    return
  end
  local slot = floor(now / getSlotLength(window))
  if window.tail ~= slot then
    if window.tail then
      redis.call('HSET', key, getNodeField(window, window.tail), cmsgpack.pack(window.tailCost, slot))
    end
    window.head, window.tail, window.tailCost = window.head or slot, slot, 0
  end
  window.tailCost, window.used = window.tailCost + cost, window.used + cost
end

local function refundFromLog(window, loggedAt, cost)
  local slot = floor(loggedAt / getSlotLength(window))
  local loggedCost, nextSlot = readNode(window, slot)
  if loggedCost then
    cost = min(cost, loggedCost)
    window.used = window.used - cost
    if nextSlot then
      redis.call('HSET', key, getNodeField(window, slot), cmsgpack.pack(loggedCost - cost, nextSlot))
    else
      window.tailCost = loggedCost - cost
    end
  end
end

local function trimLog(window)
  while window.head and getSlotExpiry(window, window.head) <= now do
    local cost, nextSlot = readNode(window, window.head)
    if nextSlot then
      redis.call('HDEL', key, getNodeField(window, window.head))
      window.used = window.used - cost
    else
      window.used, window.tail = 0, nil
    end
    window.head = nextSlot
  end
end

local function getLogReadyTime(window, excess)
  local slot = window.head
  while slot do
    local cost, nextSlot = readNode(window, slot)
    excess = excess - (cost or 0)
    if excess <= 0 then
      return getSlotExpiry(window, slot)
    end
    slot = nextSlot
  end
  return now + window.period
end

local function getCost(unit, weight)
  return unit == WEIGHT and weight or 1
end

-- Leases ---------------------------------------------------------------------------------------------------------------

for _, window in pairs(windows) do
  trimLog(window)
end
for id, other in pairs(clients) do
  if other.seenAt + other.lease <= now then
    for _, window in pairs(windows) do
      appendToLog(window, other.pending[window.unit]) -- It may have started them.
    end
    clients[id] = nil
  elseif other.waiting and now > min(other.seenAt + WAITER_TIMEOUT, (other.wokenAt or NEVER) + WAKE_TIMEOUT) then
    other.waiting, other.wokenAt, other.ticket = nil, nil, nil
  end
end

local isRolledBack = clients[clientId] and clients[clientId].sequence < seen.sequence
local client = clients[clientId] or {sequence = 0, pending = {0, 0}, grantedAt = 0}
clients[clientId] = client
local isRepeated = sequence <= client.sequence
client.seenAt, client.lease = now, lease
if not isRepeated then
  client.maxInFlight, client.rates = maxInFlight, rates
end

-- The strictest configuration of any live client applies.
local limits, concurrencyLimit = {}, NEVER
for _, other in pairs(clients) do
  concurrencyLimit = min(concurrencyLimit, other.maxInFlight)
  for _, rate in ipairs(other.rates) do
    local limit = limits[rate.id] or {amount = NEVER, burst = NEVER}
    limit.amount, limit.burst = min(limit.amount, rate.amount), min(limit.burst, rate.burst)
    limits[rate.id] = limit
    windows[rate.id] = windows[rate.id] or {id = rate.id, period = rate.period, used = 0, credit = 0,
      unit = rate.id:sub(1, 1) == 'w' and WEIGHT or COUNT, paidUntil = -IDLE_CATCH_UP, dueAt = -CATCH_UP}
  end
end
for id, window in pairs(windows) do
  local limit = limits[id]
  if limit then
    limit.window, limit.spacing = window, getLogDuration(window) / limit.amount
    if window.amount and window.amount ~= limit.amount and window.paidUntil > now then
      window.paidUntil = now + min((window.paidUntil - now) * window.amount / limit.amount, window.period)
    end
    if now - window.paidUntil > window.period then
      window.credit = 0
    end
    window.amount = limit.amount
  elseif not window.head then
    windows[id] = nil
  end
end

local function wakeClient(id)
  -- An ACL may forbid the channel. Clients then find out at their next report.
  redis.pcall('PUBLISH', 'inflight:wake:' .. id:match('^[^:]*'), id)
end

-- The usage report -----------------------------------------------------------------------------------------------------

local function refundPacing(count, weight)
  for _, limit in pairs(limits) do
    limit.window.paidUntil = limit.window.paidUntil - (limit.window.unit == WEIGHT and weight or count) * limit.spacing
  end
end

local function cancelTicket()
  if client.ticket then
    refundPacing(client.ticket.count, client.ticket.count * client.ticket.weight)
    client.ticket = nil
  end
end

-- After a restart, an eviction or a failover, nothing is granted until every holder has had time to report.
local function recoverLostState()
  if seen.recent then
    state.recoveryEnd = max(state.recoveryEnd, (isRolledBack and now or 0) + lease)
  end
  state.pauseEnd = max(state.pauseEnd, now + seen.pause)
  for id, used in pairs(seen.used) do
    appendToLog(windows[id], used - windows[id].used)
  end
end

local function applyCorrection(limit, correction)
  local window = limit.window
  if correction.weight > 0 then
    local cost = min(correction.weight, limit.amount)
    appendToLog(window, cost)
    window.paidUntil = max(window.paidUntil, now) + cost * limit.spacing
  else
    refundFromLog(window, correction.loggedAt == 0 and now or correction.loggedAt, -correction.weight)
    if -correction.weight <= limit.burst then
      window.paidUntil = max(min(window.paidUntil, now), window.paidUntil + correction.weight * limit.spacing)
    else -- The burst cannot hold it.
      window.credit = min(limit.amount, window.credit - correction.weight)
    end
  end
end

local function applyAnnouncement(announced, quotaCount)
  local quota, resetAt = quotas[announced.name], now + announced.reset
  if quota and not announced.continuous and now < quota.resetAt and resetAt < quota.resetAt + QUOTA_RESET_TOLERANCE then
    -- Responses of one window arrive in any order.
    quota.remaining = min(quota.remaining, announced.remaining)
  elseif quota or quotaCount < MAX_QUOTA_COUNT then
    quotas[announced.name] = {unit = announced.unit, limit = announced.limit, remaining = announced.remaining,
      continuous = announced.continuous and announced.limit > announced.remaining, at = now, resetAt = resetAt}
  end
end

local function applyReport()
  for _, window in pairs(windows) do
    local unit = window.unit
    appendToLog(window, client.pending[unit] - pending[unit] - unused[unit])
  end
  refundPacing(unused[COUNT], unused[WEIGHT])
  for _, limit in pairs(limits) do
    for _, correction in ipairs(limit.window.unit == WEIGHT and corrections or {}) do
      applyCorrection(limit, correction)
    end
  end
  if isRolledBack or (seen.epoch ~= 0 and seen.epoch ~= state.epoch) then
    recoverLostState()
  end
  if pause > 0 and now + pause > state.pauseEnd then
    for id in pairs(state.pauseEnd <= now and clients or {}) do
      wakeClient(id)
    end
    state.pauseEnd = now + pause
  end
  local quotaCount = 0
  for name, quota in pairs(quotas) do
    quota.remaining = quota.remaining - unannounced[quota.unit == 'WEIGHT' and WEIGHT or COUNT]
    quotas[name] = now < quota.resetAt + QUOTA_RETENTION and quota or nil
    quotaCount = quotaCount + 1
  end
  for _, announced in ipairs(announcements) do
    applyAnnouncement(announced, quotaCount)
  end
  client.sequence, client.held, client.pending = sequence, held, pending
  client.grantCount, client.reserveCount, client.wokenAt = 0, 0, nil
  if runs[1] then
    client.learnedConcurrency = learnedConcurrency > 0 and learnedConcurrency or nil
    client.learnedRate = learnedRate > 0 and learnedRate or nil
  elseif waiterCount == 0 then
    client.waiting = nil
    cancelTicket()
  end
end

if not isRepeated then
  applyReport()
end

-- The decision ---------------------------------------------------------------------------------------------------------

-- The first waiter of each client that has waited longer has a claim, so light calls cannot starve a heavy one.
local totalHeld, totalPending, claimed, isContended = {0, 0}, {0, 0}, {0, 0}, false
local waitingSince = client.waiting and client.waiting.since or now
for _, other in pairs(clients) do
  for unit = COUNT, WEIGHT do
    totalHeld[unit], totalPending[unit] = totalHeld[unit] + other.held[unit], totalPending[unit] + other.pending[unit]
    if other ~= client and other.waiting and other.waiting.since < waitingSince then
      claimed[unit] = claimed[unit] + getCost(unit, other.waiting.weight)
    end
  end
  isContended = isContended or (other ~= client and other.waiting ~= nil)
end
for _, quota in pairs(quotas) do
  if quota.unit == 'CONCURRENCY' then
    concurrencyLimit = min(concurrencyLimit, max(1, quota.limit))
  end
end
local blockedUntil = max(state.pauseEnd, state.recoveryEnd)

-- Divides the free permits among the clients that could start now: first to the one that holds the fewest, and among
-- equals to the one that was served longest ago. Returns each one's share by its id.
local function divideFreePermits(ownDemand)
  local freeCount, demands, shares, totalDemand = concurrencyLimit - totalHeld[COUNT], {}, {}, 0
  for id, other in pairs(clients) do
    local demand = other == client and ownDemand
      or other.waiting and other.waiting.readyAt <= now and other.waiting.count
    if demand then
      demands[id], totalDemand = demand, totalDemand + demand
    end
  end
  if totalDemand <= freeCount then
    return demands
  end
  while freeCount > 0 do
    local bestId, bestCount, contenderCount = nil, NEVER, 0
    for id, demand in pairs(demands) do
      local count = clients[id].held[COUNT] + (shares[id] or 0)
      if demand > (shares[id] or 0) then
        contenderCount = contenderCount + 1
        if count < bestCount or (count == bestCount and clients[id].grantedAt < clients[bestId].grantedAt) then
          bestId, bestCount = id, count
        end
      end
    end
    local step = min(demands[bestId] - (shares[bestId] or 0), ceil(freeCount / (2 * contenderCount)))
    shares[bestId], freeCount = (shares[bestId] or 0) + step, freeCount - step
  end
  return shares
end

-- Returns a little more than the mean of the busy clients' adaptive estimates, if several have one.
local function getAdaptiveCap(field)
  local sum, count = 0, 0
  for _, other in pairs(clients) do
    if other[field] and (other == client or other.waiting or other.held[COUNT] > 0) then
      sum, count = sum + other[field], count + 1
    end
  end
  return client[field] and count > 1 and ADAPTIVE_HEADROOM * sum / count or NEVER
end

-- Each function "count..." returns how many calls of a weight may start now, and if none may, when one can.
local function countWithinWindows(weight)
  local count, readyAt = NEVER, 0
  for _, limit in pairs(limits) do
    local window = limit.window
    -- A weight above the budget, which another client's configuration can cause, starts in an empty window.
    local cost = min(getCost(window.unit, weight), limit.amount)
    local free = limit.amount - window.used - totalPending[window.unit] - claimed[window.unit]
    if free < cost then
      window.dueAt = getLogReadyTime(window, cost - free)
      count, readyAt = 0, max(readyAt, window.dueAt)
    elseif cost > 0 then
      count = min(count, floor(free / cost))
    end
  end
  return count, readyAt
end

local function countWithinQuotas(weight)
  local count, readyAt = NEVER, 0
  for _, quota in pairs(quotas) do
    local unit = quota.unit == 'WEIGHT' and WEIGHT or COUNT
    local cost, remaining, refillRate = getCost(unit, weight), quota.remaining, 0
    if now >= quota.resetAt then
      remaining = quota.limit > 0 and max(quota.limit, cost) or NEVER
    elseif quota.continuous then
      refillRate = (quota.limit - remaining) / (quota.resetAt - quota.at)
      remaining = remaining + refillRate * (now - quota.at)
    end
    local free = remaining - totalHeld[unit] - claimed[unit]
    if quota.unit ~= 'CONCURRENCY' and cost > 0 then
      count = min(count, max(0, floor(free / cost)))
      if free < cost then
        local refilledAt = min(quota.resetAt, now + (cost - free) / refillRate)
        readyAt = max(readyAt, refilledAt > now and refilledAt or now + WAKE_TIMEOUT)
      end
    end
  end
  return count, readyAt
end

local function getPacingStart(limit)
  local window = limit.window
  local idleCatchUp = limit.spacing <= HIGH_RATE_SPACING and IDLE_CATCH_UP or 0
  return max(window.paidUntil, now - (now - window.dueAt <= CATCH_UP and CATCH_UP or idleCatchUp))
end

local function countWithinPacing(weight)
  local count, readyAt = NEVER, 0
  for _, limit in pairs(limits) do
    local cost = getCost(limit.window.unit, weight)
    local slack = (now - getPacingStart(limit)) / limit.spacing + max(0, limit.burst - cost) + limit.window.credit + 1e-6
    if slack < 0 then
      count, readyAt = 0, max(readyAt, now - slack * limit.spacing)
    elseif cost > 0 then
      count = min(count, floor(slack / cost) + 1)
    end
  end
  return count, readyAt
end

local function chargePacing(count, weight)
  for _, limit in pairs(limits) do
    local window = limit.window
    local cost = count * min(getCost(window.unit, weight), limit.amount)
    local creditUsed = min(cost, window.credit)
    window.paidUntil, window.credit = getPacingStart(limit) + (cost - creditUsed) * limit.spacing, window.credit - creditUsed
    if now - window.dueAt <= CATCH_UP then
      window.dueAt = max(window.dueAt, now) -- The catch-up lasts as long as the demand.
    end
  end
end

-- A ticket books the client's next turn in the pacing, so clients alternate whatever their distance from Redis.
local function bookTicket(run, dueAt)
  local count = run[COUNT]
  for _, limit in pairs(limits) do
    count = min(count, max(1, floor(TICKET_SPAN / (limit.spacing * getCost(limit.window.unit, run[WEIGHT])))))
    limit.window.dueAt = dueAt
  end
  chargePacing(count, run[WEIGHT])
  client.ticket = {dueAt = dueAt, count = count, weight = run[WEIGHT]}
end

local function grantPermits(count, weight)
  for _, units in ipairs({client.held, client.pending, totalHeld, totalPending}) do
    units[COUNT], units[WEIGHT] = units[COUNT] + count, units[WEIGHT] + count * weight
  end
  client.grantedAt = now
end

-- Grants up to maxCount permits to a run. Returns how many, and if none, when to ask again.
local function grantToRun(run, maxCount, adaptiveRate)
  local weight = run[WEIGHT]
  local windowCount, windowReadyAt = countWithinWindows(weight)
  local quotaCount, quotaReadyAt = countWithinQuotas(weight)
  local count = min(maxCount, run[COUNT], windowCount, quotaCount)
  local adaptiveStart = max(client.paidUntil or 0, now - CATCH_UP)
  if count == 0 or adaptiveStart > now then
    return 0, max(windowReadyAt, quotaReadyAt, adaptiveStart)
  end
  local adaptiveSpacing = weight * 1000000 / adaptiveRate
  count = min(count, floor((now - adaptiveStart + 1) / adaptiveSpacing) + 1)
  if client.ticket and client.ticket.weight ~= weight then
    cancelTicket()
  end
  local ticket = client.ticket
  if ticket then
    if ticket.dueAt > now + TICKET_TOLERANCE then
      return 0, ticket.dueAt
    end
    count = min(count, ticket.count)
    ticket.count = ticket.count - count
    client.ticket = ticket.count > 0 and ticket or nil
  else
    local pacedCount, dueAt = countWithinPacing(weight)
    if pacedCount == 0 then
      bookTicket(run, dueAt)
      return 0, dueAt
    end
    count = min(count, pacedCount)
    chargePacing(count, weight)
  end
  client.paidUntil = adaptiveSpacing > 0 and adaptiveStart + count * adaptiveSpacing or nil
  grantPermits(count, weight)
  return count
end

-- Returns when to ask again: 0 if only a release helps, or nil if everything was granted.
local function decideRequest()
  local adaptiveCount = ceil(getAdaptiveCap('learnedConcurrency')) - client.held[COUNT]
  adaptiveCount = max(adaptiveCount, mayExceedLearned and 1 or 0)
  local maxCount = now < blockedUntil and 0 or min(adaptiveCount, divideFreePermits(waiterCount)[clientId] or 0)
  local adaptiveRate = getAdaptiveCap('learnedRate')
  for _, run in ipairs(runs) do
    while run[COUNT] > 0 do
      local count, readyAt = 0, now < blockedUntil and blockedUntil or 0
      if client.grantCount < maxCount then
        count, readyAt = grantToRun(run, maxCount - client.grantCount, adaptiveRate)
      end
      if count == 0 then
        client.waiting = adaptiveCount > client.grantCount and {count = waiterCount - client.grantCount,
          weight = run[WEIGHT], readyAt = readyAt, since = client.grantCount > 0 and now or waitingSince} or nil
        return readyAt
      end
      run[COUNT], client.grantCount = run[COUNT] - count, client.grantCount + count
    end
  end
  client.waiting = nil
end

local readyAt = now
if runs[1] and not isRepeated then
  readyAt = decideRequest()
end

local allowsReserve = not (isContended or client.waiting or now < blockedUntil or next(quotas))
if allowsReserve and reserveRequested > 0 and not isRepeated then
  local freeCount = min(concurrencyLimit - totalHeld[COUNT], (countWithinWindows(1)))
  local count = floor(min(reserveRequested, freeCount / RESERVE_DIVISOR - reserveHeld, countWithinPacing(1) / 2))
  if count > 0 then
    chargePacing(count, 1)
    grantPermits(count, 1)
    client.reserveCount = count
  end
end

if (isContended or client.waiting) and now >= blockedUntil then
  for id in pairs(divideFreePermits(nil)) do
    local other = clients[id]
    if not other.wokenAt then
      other.wokenAt = now
      if other.waiting.readyAt == 0 then
        wakeClient(id)
      end
    end
    if readyAt == 0 then
      readyAt = other.wokenAt + WAKE_TIMEOUT + 1 -- That client may have died.
    end
  end
end

-- While only the number in flight applies, a client within an equal share passes a permit to its next call itself.
local activeCount = 0
for _, other in pairs(clients) do
  activeCount = activeCount + ((other.waiting or other.held[COUNT] > 0) and 1 or 0)
end
local reusableCount = (next(limits) or next(quotas) or now < blockedUntil) and 0
  or floor(concurrencyLimit / max(1, activeCount))
client.reusableCount = reusableCount
for id, other in pairs(clients) do
  if min(other.held[COUNT], other.reusableCount) > reusableCount then
    other.reusableCount = reusableCount
    wakeClient(id)
  end
end

-- The result -----------------------------------------------------------------------------------------------------------

if leaving then
  clients[clientId] = nil
end
local expiresAt = max(blockedUntil, now + lease)
for _, other in pairs(clients) do
  expiresAt = max(expiresAt, other.seenAt + other.lease)
end
local longestPeriod = 0
for _, window in pairs(windows) do
  longestPeriod = max(longestPeriod, window.period)
end
for _, quota in pairs(quotas) do
  expiresAt = max(expiresAt, quota.resetAt)
end
redis.call('HSET', key, 'version', FORMAT_VERSION, 'state', cmsgpack.pack(state))
redis.call('PEXPIRE', key, string.format('%d', ceil((expiresAt + longestPeriod - now) / 1000)))

local reply = {client.grantCount, client.reserveCount, readyAt == 0 and -1 or ceil(max(0, (readyAt or now) - now)),
  ceil(max(0, state.pauseEnd - now)), concurrencyLimit, isContended and 1 or 0, allowsReserve and 1 or 0,
  reusableCount, state.epoch, now}
for _, rate in ipairs(rates) do
  local window = windows[rate.id]
  reply[#reply + 1] = window and min(window.used + totalPending[window.unit], 2 ^ 53) or 0
end
return reply

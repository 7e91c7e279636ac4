-- For wrk: posts the files that are named after `--` in turn, and prints the results as JSON.

local requests, sent, threads = {}, 0, {}
statuses = {}

function setup(thread) table.insert(threads, thread) end

function init(files)
  for _, path in ipairs(files) do
    local file = assert(io.open(path, "rb"))
    table.insert(requests, wrk.format("POST", nil, nil, file:read("*a")))
    file:close() -- wrk has room for only a few descriptors beside its sockets.
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function response(status) statuses[status] = (statuses[status] or 0) + 1 end

function done(summary, latency)
  local counts = {}
  for _, thread in ipairs(threads) do
    for status, count in pairs(thread:get("statuses")) do
      table.insert(counts, string.format("[%d, %d]", status, count))
    end
  end
  print(string.format('{"seconds": %f, "p50": %f, "p99": %f, "statuses": [%s]}', summary.duration / 1e6,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, table.concat(counts, ", ")))
end

-- For wrk: conversations that each grow by a turn with every request, from 3/4 to 5/4 of a size,
-- and then give way to a new one. Arguments: model, size, bytes a turn, stream, salt, tokens.

local conversations, turns, opening = {}, {}, nil
local size, turn_bytes, salt, tokens
local begun, sent = 0, 0
local head = "POST /v1/chat/completions HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
  .. "Authorization: Bearer %s\r\nContent-Length: %d\r\n\r\n"

local function prose(bytes)
  local words, length = {}, 0
  while length < bytes do
    local letters = {}
    for i = 1, math.random(2, 9) do letters[i] = math.random(97, 122) end
    words[#words + 1] = string.char(unpack(letters)) .. (math.random(12) == 1 and "\\n" or " ")
    length = length + #words[#words]
  end
  return table.concat(words)
end

local function grow(conversation)
  local turn = turns[math.random(#turns)]
  conversation[#conversation + 1] = turn
  conversation.bytes = conversation.bytes + #turn
end

-- A conversation is a list of pieces, so that making a request copies it only once.
local function begin(bytes)
  begun = begun + 1
  -- No two conversations begin alike, so each has to be stored whole.
  local first = string.format('%s{"role":"user","content":"Task %s-%d"}', opening, salt, begun)
  local conversation = { "", first, bytes = #first }
  while conversation.bytes + turn_bytes / 2 < bytes do grow(conversation) end
  return conversation
end

function init(args)
  size, turn_bytes, salt, tokens = tonumber(args[2]), tonumber(args[3]), args[5], { select(6, unpack(args)) }
  opening = string.format('{"model":"%s","max_tokens":1000,"stream":%s,"messages":[', args[1], args[4])
  local shape = ',{"role":"assistant","content":"%s"},{"role":"user","content":"%s"}'
  for i = 1, 256 do
    turns[i] = shape:format(prose((turn_bytes - #shape) / 2), prose((turn_bytes - #shape) / 2))
  end
  -- At all stages from the start, so that a slow server sees the same sizes as a fast one.
  for i = 1, #tokens do conversations[i] = begin(size * (0.75 + 0.5 * (i - 1) / #tokens)) end
end

function request()
  sent = sent + 1
  local i = sent % #tokens + 1
  grow(conversations[i])
  if conversations[i].bytes > size * 1.25 then conversations[i] = begin(size * 0.75) end
  local pieces = conversations[i]
  pieces[1] = head:format(tokens[i], pieces.bytes + 2)
  pieces[#pieces + 1] = "]}"
  local whole = table.concat(pieces)
  pieces[#pieces] = nil
  return whole
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(summary.requests, failed, summary.duration / 1e6, latency:percentile(50) / 1e3)
end

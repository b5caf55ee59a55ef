-- SPDX-License-Identifier: GPL-2.0
-- usage: lua mixed.lua SEED ROUND_COUNT
-- Exercises tables, strings, patterns, closures, metatables, coroutines and the compiler.
local state, round_count = tonumber(arg[1]), tonumber(arg[2])

local function get_random(limit)
  state = (state * 1103515245 + 12345) & 0x7fffffff
  return (state >> 8) % limit + 1
end

local function make_word()
  local letters = {}
  for index = 1, 1 + get_random(5) do letters[index] = string.char(96 + get_random(9)) end
  return table.concat(letters)
end

local function count_words()
  local words, counts, keys = {}, {}, {}
  for index = 1, 4000 do words[index] = make_word() end
  local text = table.concat(words, " "):gsub("(%a)(%a+)", function(first, rest)
    return first:upper() .. rest
  end)
  for word in text:gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
  for word in pairs(counts) do keys[#keys + 1] = word end
  table.sort(keys)
  table.sort(keys, function(a, b) return counts[a] > counts[b] end)
  return #keys + #string.format("%s=%d", keys[1], counts[keys[1]])
end

local function make_tree(depth)
  if depth == 0 then return {value = get_random(100)} end
  return {left = make_tree(depth - 1), right = make_tree(depth - 1)}
end

local function sum_tree(node)
  return node.value or sum_tree(node.left) + sum_tree(node.right)
end

local Vector = {}
Vector.__index = Vector
function Vector.new(x, y) return setmetatable({x = x, y = y}, Vector) end
function Vector.__add(a, b) return Vector.new(a.x + b.x, a.y + b.y) end
function Vector:get_length() return math.sqrt(self.x * self.x + self.y * self.y) end

local function sum_vectors()
  local position, total = Vector.new(0.0, 0.0), 0
  for _ = 1, 8000 do
    position = position + Vector.new(get_random(9) - 5, get_random(9) / 2 - 2.5)
    total = total + position:get_length()
  end
  return math.floor(total)
end

local function sum_primes(limit)
  local total = 0
  for prime in coroutine.wrap(function()
    local is_composite = {}
    for number = 2, limit do
      if not is_composite[number] then
        coroutine.yield(number)
        for multiple = number * number, limit, number do is_composite[multiple] = true end
      end
    end
  end) do total = total + prime end
  return total
end

local function evaluate_chunks()
  local total = 0
  for _ = 1, 400 do
    local chunk = ("local a = {%d, k = %d} return function(x) if x > 4 then return a[1] * x end "
                   .. "return a.k - x end"):format(get_random(99), get_random(99))
    total = total + select(2, pcall(load(chunk)(), get_random(9)))
  end
  return total
end

local checksum = 0
for _ = 1, round_count do
  checksum = checksum + count_words() + sum_tree(make_tree(12)) + sum_vectors()
             + sum_primes(30000) + evaluate_chunks()
end
print(checksum)

// SPDX-License-Identifier: GPL-2.0
/* Tables, strings and closures in Lua 5.2 (Debian: librust-lua52-sys-dev). usage: lua ROUNDS */
#include <stdlib.h>

#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
	"local function tree(d) return d > 0 and { tree(d - 1), tree(d - 1) } or {} end\n"
	"local function size(t) return t[1] and 1 + size(t[1]) + size(t[2]) or 1 end\n"
	"local total, x = 0, 1\n"
	"for round = 1, rounds do\n"
	"  local words, seen = {}, {}\n"
	"  for i = 1, 600 do\n"
	"    x = x * 16807 % 2147483647\n"
	"    words[i] = ('ab'):rep(x % 3) .. string.char(97 + x % 26, 97 + x % 23)\n"
	"  end\n"
	"  table.sort(words, function (a, b) return #a < #b end)\n"
	"  for word in table.concat(words, ' '):gmatch('%a+') do\n"
	"    seen[word] = (seen[word] or 0) + 1\n"
	"  end\n"
	"  for word, n in pairs(seen) do total = total + n * #word end\n"
	"  total = total + size(tree(9))\n"
	"end\n"
	"print(total)";

int main(int argc, char **argv)
{
	lua_State *lua = luaL_newstate();

	luaL_openlibs(lua);
	lua_pushinteger(lua, atoi(argv[1]));
	lua_setglobal(lua, "rounds");
	return luaL_dostring(lua, script);
}

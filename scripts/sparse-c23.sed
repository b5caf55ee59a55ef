# SPDX-License-Identifier: GPL-2.0
# Rewrites the C23 syntax that no macro in sparse-c23.h can replace. Preserves line numbers.

# [[attribute]]
s/\[\[[a-z_][^]]*\]\]//g
# enum name : type {
s/\b(enum( \w+)?) : [a-z0-9_ ]+ \{/\1 {/
# Digit separators
:separator
s/\b([0-9][0-9a-fA-Fx]*)'([0-9a-fA-F])/\1\2/
t separator
# sparse accepts an enumerator in a constant expression, but not a const variable.
s/\b(static )?constexpr (int|unsigned int|size_t|[us](8|16|32|64)) (\w+) = ([^;]+);/enum { \4 = (\2)(\5) };/
s/\b(static )?constexpr (const )?/static const /

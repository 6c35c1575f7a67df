-- Redis runs Lua 5.1, with a few libraries of its own and no access to the system.
std = 'lua51'
not_globals = { 'debug', 'dofile', 'io', 'loadfile', 'module', 'os', 'package', 'print' }
read_globals = {
  'ARGV',
  'KEYS',
  bit = { fields = { 'bxor' } },
  cjson = { fields = { 'decode' } },
  cmsgpack = { fields = { 'pack', 'unpack' } },
  redis = { fields = { 'call', 'sha1hex', 'error_reply' } },
  struct = { fields = { 'pack', 'unpack' } },
}
max_line_length = 100
max_cyclomatic_complexity = 20

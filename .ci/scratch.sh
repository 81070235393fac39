# Gives a script a scratch folder, and servers that end with it.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# serve BINARY [FLAG...] sets BACKNINE_SERVER. Call it in a subshell, whose end stops the server.
serve() {
  local line
  exec 3< <(exec "$1" serve --listen 127.0.0.1:0 --log warn "${@:2}")
  trap "kill $!" EXIT
  read -r line <&3
  export BACKNINE_SERVER=${line#listening on }
}

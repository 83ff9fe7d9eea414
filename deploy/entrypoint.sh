#!/bin/sh
# Runs `taxograft` with these arguments. A server that is given no key makes one, once, in the volume.
set -eu

if [ "${1:-}" = serve ] && [ -z "${TAXOGRAFT_API_KEY:-}" ]; then
    file="$HOME/api-key"
    if [ ! -e "$file" ]; then
        draft=$(mktemp "$file.XXXXXX")
        python -c 'import secrets; print(secrets.token_urlsafe(32))' > "$draft"
        # Linking replaces nothing, so two containers that start together end up with the same key.
        ln "$draft" "$file" 2> /dev/null || [ -e "$file" ]
        rm "$draft"
    fi
    TAXOGRAFT_API_KEY=$(cat "$file")
    export TAXOGRAFT_API_KEY
    echo "The API key is in $file. Read it with: docker compose exec taxograft cat $file" >&2
fi
exec taxograft "$@"

# shellcheck shell=bash
# Completion for ebprof. A function's name comes from the target, so it is never expanded (as
# `compgen -W` would), and it is quoted before it reaches the command line.

# Sets `words` to the line so far, with the splits that bash makes at : = and @ undone.
_ebprof_split() {
    local word glue=
    words=()
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ $word =~ ^[:=]+$ || ($glue && $word) ]]; then
            words[-1]+=$word
        else
            words+=("$word")
        fi
        glue=
        [[ $word =~ ^[:=@]+$ ]] && glue=yes
    done
}

# Adds the lines of standard input that begin with $2, each after $1.
_ebprof_offer() {
    local head=$1 stem=$2 name
    while IFS= read -r name; do
        [[ $name == "$stem"* ]] || continue
        if [[ $quote ]]; then
            [[ $name == *[\'\"\$\`\\!]* ]] && continue
        else
            printf -v name %q "$name"
        fi
        name=$head$name
        COMPREPLY+=("${name:${#kept}}")
    done
}

_ebprof_offer_words() {
    _ebprof_offer "$head" "$current" < <(printf '%s\n' "$@")
}

_ebprof_offer_functions() {
    local stem=${current##*[,=]} object=
    [[ $stem != usdt:* && $stem =~ ^([^:]+:)([^:].*)?$ ]] && object=${BASH_REMATCH[1]}
    stem=${stem#"$object"}
    local before=$head${current%"$stem"}
    stem=${stem//\\/}
    local source=(-p "$pid" --) pattern="$object$stem*"
    [[ $stem == usdt:* ]] && pattern='usdt:*'
    if [[ ! $pid ]]; then
        [[ $file ]] || return
        source=(-- "$file")
    elif [[ ! -r /proc/$pid/exe && -r /proc/$pid/comm ]]; then
        # Another user's process, before sudo: the program of that name is the best guess.
        source=(-- "$(type -P -- "$(<"/proc/$pid/comm")")")
    fi
    _ebprof_offer "$before" "$stem" \
        < <("$program" list --names "${source[@]}" "$pattern" 2>/dev/null)
}

_ebprof_offer_options() {
    _ebprof_offer '' "$current" < <("$program" ${subcommand:+"$subcommand"} --help 2>/dev/null |
        sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p')
}

_ebprof_offer_value() {
    case $1 in
    -f | --functions | -x | --exclude | --callees | --root | --mark | --group | --span)
        _ebprof_offer_functions
        ;;
    -p | --pid)
        local paths=(/proc/[0-9]*)
        _ebprof_offer "$head${current%"${current##*,}"}" "${current##*,}" \
            < <(printf '%s\n' "${paths[@]#/proc/}")
        ;;
    --comm) _ebprof_offer "$head" "$current" < <(sort -u /proc/[0-9]*/comm 2>/dev/null) ;;
    --returns) _ebprof_offer_words auto sites trampoline ;;
    --format) _ebprof_offer_words text json csv html pprof folded trace prometheus findings ;;
    --sort) _ebprof_offer_words total name calls min median mean p90 p99 max self percent ;;
    --by) _ebprof_offer_words ret arg{1..6} thread process cgroup ;;
    --value) _ebprof_offer_words ret arg{1..6} ;;
    -o | --output | --heap-log | --debug-file | --cgroup) ;;
    *) return 1 ;;
    esac
    return 0
}

_ebprof() {
    local words program=${COMP_WORDS[0]/#\~\//$HOME/}
    _ebprof_split
    COMPREPLY=()
    local current=${words[-1]} option=${words[-2]} subcommand='' pid='' file='' head='' quote=''
    local line=" ${COMP_WORDS[*]} "
    [[ ${words[1]} =~ ^(list|report|diff|merge|doctor)$ ]] && subcommand=${words[1]}
    [[ $line =~ \ (-p\ ?|--pid\ (=\ )?)([0-9]+) ]] && pid=${BASH_REMATCH[3]}
    [[ $subcommand == list && ${#words[@]} -gt 3 && -f ${words[2]} ]] && file=${words[2]}

    # `kept` is the part of the word that bash does not replace.
    local kept=${current%"${current##*[:=]}"}
    if [[ $current == [\'\"]* ]]; then
        quote=yes current=${current:1} kept=
    fi
    if [[ $current == --*=* ]]; then
        option=${current%%=*} head=${current%%=*}= current=${current#*=}
    fi

    if [[ " ${words[*]:0:${#words[@]}-1} " == *" -- "* ]]; then
        [[ $option == -- ]] && _ebprof_offer '' "$current" < <(compgen -c -- "$current")
    elif _ebprof_offer_value "$option"; then
        :
    elif [[ $current == -* ]]; then
        _ebprof_offer_options
    elif ((${#words[@]} == 2)); then
        _ebprof_offer_words list report diff merge doctor
    elif [[ $subcommand == list ]]; then
        _ebprof_offer_functions
    fi
    return 0
}

complete -o default -F _ebprof ebprof

#compdef ebprof
# A function's name comes from the target: it only ever passes through compadd, which quotes it.

_ebprof_functions() {
    compset -P '*[,=]'
    compset -P 1 '@' && { _files; return }
    local object= source names
    [[ $PREFIX != usdt:* && $PREFIX == (#b)([^:]##:)(|[^:]*) ]] &&
        object=$match[1] && compset -p $#object
    if [[ -z $pid ]]; then
        [[ -f $file ]] || return 1
        source=(-- $file)
    elif [[ -r /proc/$pid/exe || ! -r /proc/$pid/comm ]]; then
        source=(-p $pid --)
    else
        # Another user's process, before sudo: the program of that name is the best guess.
        source=(-- "$(whence -p -- "$(</proc/$pid/comm)")")
    fi
    local pattern="$object${(Q)PREFIX}*"
    [[ $PREFIX == usdt:* ]] && pattern='usdt:*'
    names=(${(f)"$($program list --names "$source[@]" "$pattern" 2>/dev/null)"})
    compadd -q -S , -a names
}

_ebprof_options() {
    local line described=()
    for line in ${(f)"$($program $subcommand --help 2>/dev/null)"}; do
        [[ $line == (#b)'  '(-?, |'    ')(--[a-z-]##)* ]] &&
            described+=("$match[2]${${(M)line[30,31]:#  }:+:$line[32,-1]}")
    done
    _describe option described
}

_ebprof() {
    local program=${(Q)words[1]/#\~\//$HOME/} option=$words[CURRENT-1] pid= file= subcommand=
    local -a match mbegin mend
    local dashes=${words[(ie)--]}
    [[ $words[2] == (list|report|diff|merge|doctor) ]] && subcommand=$words[2]
    [[ " $words " == (#b)*' '(-p|-p' '|--pid[=\ ])([0-9]##)[,\ ]* ]] && pid=$match[2]
    [[ $subcommand == list ]] && ((CURRENT > 3)) && file=${(Q)words[3]}

    if [[ -z $subcommand ]] && ((dashes < CURRENT)); then
        shift $dashes words
        ((CURRENT -= dashes))
        _normal
        return
    fi
    [[ $PREFIX == --*=* ]] && option=${PREFIX%%=*} && compset -P 1 '*='

    case $option in
    (-f|--functions|-x|--exclude|--callees|--root|--mark|--group|--span) _ebprof_functions ;;
    (-p|--pid) compset -P '*,'; _pids ;;
    (--comm) _process_names -a ;;
    (--returns) compadd auto sites trampoline ;;
    (--format) compadd text json csv html pprof folded trace prometheus findings ;;
    (--sort) compadd total name calls min median mean p90 p99 max self percent ;;
    (--by) compadd ret arg{1..6} thread process cgroup ;;
    (--value) compadd ret arg{1..6} ;;
    (-o|--output|--heap-log|--debug-file|--cgroup) _files ;;
    (*)
        if [[ $PREFIX == -* ]]; then
            _ebprof_options
        elif ((CURRENT == 2)); then
            compadd list report diff merge doctor
        elif [[ $subcommand == list && -n $pid$file ]]; then
            _ebprof_functions
        else
            _files
        fi
        ;;
    esac
}

_ebprof "$@"

# Bash completion for gpuprof. Commands and flags come from the command's own --help.

_gpuprof_values() {
  case "$1 $2" in
    'report --format') echo text json markdown html perfetto prometheus ;;
    'usage --format') echo text json csv html ;;
    'usage --by') echo user program gpu time ;;
    'diff --format') echo text json markdown ;;
    *' --format') echo text json markdown junit github ;;
    'top --sort') echo busy memory launches idle gpu user pid command ;;
    *' --device-time') echo sample all off ;;
    *' --command') echo safe full ;;
    *' --window') echo all profiler range: ;;
  esac
}

_gpuprof_offer() {
  mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]#=}")
}

# Completes the program that starts at word $1, and its arguments.
_gpuprof_program() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  elif ((COMP_CWORD == $1)); then
    _gpuprof_offer -c
  fi
}

# With no reply, the shell offers file names.
_gpuprof() {
  local command=${COMP_WORDS[1]} help flag='' word at
  COMPREPLY=()
  if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
    _gpuprof_offer -W "$("$1" --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p') help
      --help --library --version"
    return
  fi
  help=$("$1" "$command" --help 2>/dev/null) || return

  for ((at = 2; at <= COMP_CWORD; at++)); do
    word=${COMP_WORDS[at]}
    if [[ -n $flag ]]; then
      [[ $word == = ]] || ((at == COMP_CWORD)) || flag=
    elif [[ $word == -- ]] && ((at < COMP_CWORD)) && [[ $command == @(run|doctor) ]]; then
      _gpuprof_program $((at + 1))
      return
    elif [[ $word == -* ]]; then
      if ((at < COMP_CWORD)) && [[ $help =~ \ $word(,\ --[a-z-]+)?\ [A-Z] ]]; then
        flag=$word
      fi
    elif [[ $command == @(run|doctor) && ${COMP_WORDS[at - 1]} != *: && $word != : ]]; then
      _gpuprof_program "$at"
      return
    fi
  done

  if [[ $flag == --dir || ($command == @(top|usage|watch) && -z $flag && $word != -*) ]]; then
    compopt -o filenames 2>/dev/null
    _gpuprof_offer -d
  elif [[ -n $flag ]]; then
    _gpuprof_offer -W "$(_gpuprof_values "$command" "$flag")"
  elif [[ $word == -* ]]; then
    _gpuprof_offer -W "$(sed -n 's/^  \(-., \)\?\(--[a-z-]\+\).*/\2/p' <<<"$help")"
  fi
}

complete -o default -F _gpuprof gpuprof

<abi-corpus version='2.1' architecture='elf-amd-x86_64' soname='libebprof.so.0'>
  <elf-function-symbols>
    <elf-symbol name='ebprof_bucket_floor' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_check_writable' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_column_named' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_command_pid' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_doctor' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_fd' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_format_bytes' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_format_lacks' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_format_named' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_format_ns' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_format_of_path' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_free' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_get_state' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_histogram_quantile' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_list' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_mark' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_new' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_pause' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_poll' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_printable' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_profile_diff' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_profile_free' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_profile_function' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_profile_interval' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_profile_load' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_profile_merge' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_profile_save' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_profile_write' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_reset' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_resume' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_row_compare' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_snapshot' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_start' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_stop' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_subscribe' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_summary' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_unsubscribe' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_version' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_wait_command' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='ebprof_wait_detached' version='EBPROF_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='src/api/counting.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8192' id='b54ce520'>
      <subrange length='1024' type-id='f0981eeb' id='c60446f8'/>
    </array-type-def>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <class-decl name='ebprof_error' size-in-bits='8256' is-struct='yes' visibility='default' id='5f570f64'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='code' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='usage' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='40'>
        <var-decl name='message' type-id='b54ce520' visibility='default'/>
      </data-member>
    </class-decl>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <pointer-type-def type-id='8266a849' size-in-bits='64' id='0ab7fa41'/>
    <pointer-type-def type-id='5f570f64' size-in-bits='64' id='ff7fcb52'/>
    <function-decl name='ebprof_pause' mangled-name='ebprof_pause' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_pause@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_resume' mangled-name='ebprof_resume' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_resume@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_reset' mangled-name='ebprof_reset' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_reset@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_mark' mangled-name='ebprof_mark' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_mark@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <class-decl name='ebprof' is-struct='yes' visibility='default' is-declaration-only='yes' id='8266a849'/>
  </abi-instr>
  <abi-instr address-size='64' path='src/api/doctor.c' language='LANG_C11'>
    <enum-decl name='ebprof_verdict' id='9297cb06'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='EBPROF_VERDICT_GOOD' value='0'/>
      <enumerator name='EBPROF_VERDICT_LIMITED' value='1'/>
      <enumerator name='EBPROF_VERDICT_BROKEN' value='2'/>
    </enum-decl>
    <class-decl name='ebprof_finding' size-in-bits='256' is-struct='yes' visibility='default' id='0260749b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='verdict' type-id='9297cb06' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='subject' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='detail' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='remedy' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='ebprof_finding_fn' type-id='c236829d' id='d165a67f'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <qualified-type-def type-id='0260749b' const='yes' id='4f46b07a'/>
    <pointer-type-def type-id='4f46b07a' size-in-bits='64' id='1c478df0'/>
    <pointer-type-def type-id='d165a67f' size-in-bits='64' id='766c7f56'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='ebprof_doctor' mangled-name='ebprof_doctor' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_doctor@@EBPROF_0.1'>
      <parameter type-id='766c7f56' name='callback'/>
      <parameter type-id='eaa32e2f' name='context'/>
      <return type-id='9297cb06'/>
    </function-decl>
    <function-type size-in-bits='64' id='c236829d'>
      <parameter type-id='1c478df0'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='src/api/list.c' language='LANG_C11'>
    <enum-decl name='ebprof_probe_cost' id='b914a82b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='EBPROF_COST_UNKNOWN' value='0'/>
      <enumerator name='EBPROF_COST_LOW' value='1'/>
      <enumerator name='EBPROF_COST_MEDIUM' value='2'/>
      <enumerator name='EBPROF_COST_HIGH' value='3'/>
      <enumerator name='EBPROF_COST_UNPROBEABLE' value='4'/>
    </enum-decl>
    <class-decl name='ebprof_list_options' size-in-bits='640' is-struct='yes' visibility='default' id='c1e01ba7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pid' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='patterns' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='excluded' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='debug_files' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='debuginfod' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='584'>
        <var-decl name='names_only' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_listed' size-in-bits='512' is-struct='yes' visibility='default' id='2bb19f9f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='raw_name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='object' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='cost' type-id='b914a82b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='note' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_strings' size-in-bits='128' is-struct='yes' visibility='default' id='2949cbb8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='ebprof_list_fn' type-id='2042e071' id='0e9130a2'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <qualified-type-def type-id='c1e01ba7' const='yes' id='389e80d0'/>
    <pointer-type-def type-id='389e80d0' size-in-bits='64' id='1b85098e'/>
    <qualified-type-def type-id='2bb19f9f' const='yes' id='bd42ca3c'/>
    <pointer-type-def type-id='bd42ca3c' size-in-bits='64' id='062420a2'/>
    <pointer-type-def type-id='0e9130a2' size-in-bits='64' id='207d41d3'/>
    <function-decl name='ebprof_list' mangled-name='ebprof_list' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_list@@EBPROF_0.1'>
      <parameter type-id='1b85098e' name='options'/>
      <parameter type-id='207d41d3' name='callback'/>
      <parameter type-id='eaa32e2f' name='context'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-type size-in-bits='64' id='2042e071'>
      <parameter type-id='062420a2'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='src/api/profile.c' language='LANG_C11'>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <enum-decl name='ebprof_column' id='e65bf237'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='EBPROF_COLUMN_TOTAL' value='0'/>
      <enumerator name='EBPROF_COLUMN_NAME' value='1'/>
      <enumerator name='EBPROF_COLUMN_CALLS' value='2'/>
      <enumerator name='EBPROF_COLUMN_MIN' value='3'/>
      <enumerator name='EBPROF_COLUMN_MEDIAN' value='4'/>
      <enumerator name='EBPROF_COLUMN_MEAN' value='5'/>
      <enumerator name='EBPROF_COLUMN_P90' value='6'/>
      <enumerator name='EBPROF_COLUMN_P99' value='7'/>
      <enumerator name='EBPROF_COLUMN_MAX' value='8'/>
      <enumerator name='EBPROF_COLUMN_SELF' value='9'/>
      <enumerator name='EBPROF_COLUMN_PERCENT' value='10'/>
    </enum-decl>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='ebprof_allocator' size-in-bits='1536' is-struct='yes' visibility='default' id='6388e77b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='separate' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='totals' type-id='72a8b802' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_bucket' size-in-bits='128' is-struct='yes' visibility='default' id='e26acf94'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='index' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_call' size-in-bits='1280' is-struct='yes' visibility='default' id='7d21ff66'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='function' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pid' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='tid' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='at_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='duration_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='thread_name' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='category' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='has_off_cpu' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='392'>
        <var-decl name='has_result' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='off_cpu_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='result' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='known_arguments' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='arguments' type-id='81cc5708' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='stack' type-id='5512a4b2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='span' type-id='26a90f95' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_cost' size-in-bits='128' is-struct='yes' visibility='default' id='c2be3563'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_frame' size-in-bits='320' is-struct='yes' visibility='default' id='cf7d5e13'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='function' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='object' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='file' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_heap' size-in-bits='2176' is-struct='yes' visibility='default' id='f5c85ff0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='totals' type-id='72a8b802' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='allocators' type-id='e7f43f72' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='sites' type-id='e7f43f73' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='latencies' type-id='e7f43f74' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='functions' type-id='e7f43f75' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='timeline' type-id='e7f43f76' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='short_lived_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='sample_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_heap_function' size-in-bits='192' is-struct='yes' visibility='default' id='b73e4ea1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='function' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='allocations' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='allocated_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_heap_point' size-in-bits='192' is-struct='yes' visibility='default' id='95bcf329'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='at_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='peak_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_heap_site' size-in-bits='704' is-struct='yes' visibility='default' id='7ceb23b6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='allocator' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stack' type-id='5512a4b2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='allocations' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='allocated_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='live_blocks' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='short_lived' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='mean_age_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='growing' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_heap_totals' size-in-bits='1408' is-struct='yes' visibility='default' id='72a8b802'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='allocations' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='frees' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='allocated_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='freed_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='live_blocks' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='peak_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='mean_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='unknown_frees' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='failed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='sizes' type-id='a5fa0308' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='lifetimes' type-id='a5fa0308' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_histogram' size-in-bits='384' is-struct='yes' visibility='default' id='a5fa0308'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='sum' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='min' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='max' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='buckets' type-id='e7f43f77' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_loss' size-in-bits='192' is-struct='yes' visibility='default' id='488d9775'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='reason' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='advice' type-id='26a90f95' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_mark' size-in-bits='256' is-struct='yes' visibility='default' id='c522f6db'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='at_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='pid' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='tid' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_point' size-in-bits='384' is-struct='yes' visibility='default' id='8ce4ff54'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='at_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='sum_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='median_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='p99_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_profile' size-in-bits='2496' is-struct='yes' visibility='default' id='f075a87f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ebprof_version' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='host' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='kernel' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='cpus' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='runs' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='started_unix_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='duration_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='probe_cost_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='target_cpu_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='raw' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='520'>
        <var-decl name='interval' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='528'>
        <var-decl name='targets_exited' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='536'>
        <var-decl name='has_tree' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='has_calls' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='warmup' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='slow_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='root' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='targets' type-id='e7f43f78' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='options' type-id='e7f43f79' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='calibration' type-id='e7f43f7a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='functions' type-id='e7f43f74' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='groups' type-id='e7f43f74' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='spans' type-id='e7f43f74' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='tree' type-id='e7f43f7b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='slow_calls' type-id='e7f43f7c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='calls' type-id='e7f43f7c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='marks' type-id='e7f43f7d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='history' type-id='e7f43f7e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='lost' type-id='e7f43f7f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='warnings' type-id='e7f43f80' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='heap' type-id='e1523ba6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_row' size-in-bits='2944' is-struct='yes' visibility='default' id='e3a1f1ce'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='object' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='build_id' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='method' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='times' type-id='a5fa0308' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='unfinished' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='untimed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='warmup_calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='slow_calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='total_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='self_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='last_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='probe_cost_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='resolution_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='has_value' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='value_sum' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='throttled' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='estimated_calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='categories' type-id='e7f43f74' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='processes' type-id='e7f43f81' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='history' type-id='e7f43f7e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='members' type-id='e7f43f80' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1984'>
        <var-decl name='median_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='p90_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='p99_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='mean_ns' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2240'>
        <var-decl name='percent' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='wall_percent' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='root_percent' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='calls_per_loop' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='ns_per_loop' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2560'>
        <var-decl name='value_mean' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2624'>
        <var-decl name='value_percent' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2688'>
        <var-decl name='value_per_second' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2752'>
        <var-decl name='too_short' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2816'>
        <var-decl name='estimated_total_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2880'>
        <var-decl name='allocator' type-id='26a90f95' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_setting' size-in-bits='128' is-struct='yes' visibility='default' id='c2565b4e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='value' type-id='26a90f95' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_share' size-in-bits='320' is-struct='yes' visibility='default' id='57c69339'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pid' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='comm' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='total_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='self_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_stack' size-in-bits='192' is-struct='yes' visibility='default' id='5512a4b2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='frames' type-id='e7f43f82' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='complete' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_target' size-in-bits='320' is-struct='yes' visibility='default' id='2d9d3143'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pid' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='comm' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='executable' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='host' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='exited' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_tree_node' size-in-bits='320' is-struct='yes' visibility='default' id='ee9eed23'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='parent' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='function' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='calls' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='total_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='self_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__4' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f80'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='9b23c9ad' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__19' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f72'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='84345003' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f77'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='a79e4032' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__12' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f7c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='2bf99532' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__7' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f7a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='a421b0eb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__13' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f82'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='b959b36b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__22' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f75'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='bddd1a59' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__23' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f76'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='37ad0481' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__20' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f73'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='e1f06482' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__17' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f7f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='92022c6d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__15' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f7d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='666cb6f3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__3' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f7e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='da798718' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__1' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f74'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='0e1ed9ba' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__6' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f79'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='371a66ea' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__2' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f81'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='3d4ebf41' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__5' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f78'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='5a263f5b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__11' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f7b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='items' type-id='45adf43b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='384' id='81cc5708'>
      <subrange length='6' type-id='f0981eeb' id='52fa524b'/>
    </array-type-def>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <pointer-type-def type-id='26a90f95' size-in-bits='64' id='9b23c9ad'/>
    <qualified-type-def type-id='a5fa0308' const='yes' id='0c1e09cd'/>
    <pointer-type-def type-id='0c1e09cd' size-in-bits='64' id='fa4996a5'/>
    <qualified-type-def type-id='f075a87f' const='yes' id='52cf875a'/>
    <pointer-type-def type-id='52cf875a' size-in-bits='64' id='ccb23550'/>
    <qualified-type-def type-id='ccb23550' const='yes' id='e7346c63'/>
    <pointer-type-def type-id='e7346c63' size-in-bits='64' id='408676eb'/>
    <qualified-type-def type-id='e3a1f1ce' const='yes' id='d60a9627'/>
    <pointer-type-def type-id='d60a9627' size-in-bits='64' id='ffaa3677'/>
    <pointer-type-def type-id='6388e77b' size-in-bits='64' id='51c13dfb'/>
    <pointer-type-def type-id='51c13dfb' size-in-bits='64' id='84345003'/>
    <pointer-type-def type-id='e26acf94' size-in-bits='64' id='a79e4032'/>
    <pointer-type-def type-id='7d21ff66' size-in-bits='64' id='30369d6c'/>
    <pointer-type-def type-id='30369d6c' size-in-bits='64' id='2bf99532'/>
    <pointer-type-def type-id='c2be3563' size-in-bits='64' id='c9988a63'/>
    <pointer-type-def type-id='c9988a63' size-in-bits='64' id='a421b0eb'/>
    <pointer-type-def type-id='cf7d5e13' size-in-bits='64' id='892c0de3'/>
    <pointer-type-def type-id='892c0de3' size-in-bits='64' id='b959b36b'/>
    <pointer-type-def type-id='f5c85ff0' size-in-bits='64' id='e1523ba6'/>
    <pointer-type-def type-id='b73e4ea1' size-in-bits='64' id='2b1a97c9'/>
    <pointer-type-def type-id='2b1a97c9' size-in-bits='64' id='bddd1a59'/>
    <pointer-type-def type-id='95bcf329' size-in-bits='64' id='1e8ffe31'/>
    <pointer-type-def type-id='1e8ffe31' size-in-bits='64' id='37ad0481'/>
    <pointer-type-def type-id='7ceb23b6' size-in-bits='64' id='d077629c'/>
    <pointer-type-def type-id='d077629c' size-in-bits='64' id='e1f06482'/>
    <pointer-type-def type-id='488d9775' size-in-bits='64' id='9e89d9d5'/>
    <pointer-type-def type-id='9e89d9d5' size-in-bits='64' id='92022c6d'/>
    <pointer-type-def type-id='c522f6db' size-in-bits='64' id='af7f510b'/>
    <pointer-type-def type-id='af7f510b' size-in-bits='64' id='666cb6f3'/>
    <pointer-type-def type-id='8ce4ff54' size-in-bits='64' id='da172ba2'/>
    <pointer-type-def type-id='da172ba2' size-in-bits='64' id='da798718'/>
    <pointer-type-def type-id='f075a87f' size-in-bits='64' id='fca2eef7'/>
    <pointer-type-def type-id='fca2eef7' size-in-bits='64' id='917e05e7'/>
    <pointer-type-def type-id='e3a1f1ce' size-in-bits='64' id='eddb3bb4'/>
    <pointer-type-def type-id='eddb3bb4' size-in-bits='64' id='0e1ed9ba'/>
    <pointer-type-def type-id='c2565b4e' size-in-bits='64' id='88ea7784'/>
    <pointer-type-def type-id='88ea7784' size-in-bits='64' id='371a66ea'/>
    <pointer-type-def type-id='57c69339' size-in-bits='64' id='0a171071'/>
    <pointer-type-def type-id='0a171071' size-in-bits='64' id='3d4ebf41'/>
    <pointer-type-def type-id='2d9d3143' size-in-bits='64' id='30708833'/>
    <pointer-type-def type-id='30708833' size-in-bits='64' id='5a263f5b'/>
    <pointer-type-def type-id='ee9eed23' size-in-bits='64' id='70268b93'/>
    <pointer-type-def type-id='70268b93' size-in-bits='64' id='45adf43b'/>
    <function-decl name='ebprof_version' mangled-name='ebprof_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_version@@EBPROF_0.1'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='ebprof_profile_free' mangled-name='ebprof_profile_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_profile_free@@EBPROF_0.1'>
      <parameter type-id='fca2eef7' name='profile'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='ebprof_profile_function' mangled-name='ebprof_profile_function' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_profile_function@@EBPROF_0.1'>
      <parameter type-id='ccb23550' name='profile'/>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='ffaa3677'/>
    </function-decl>
    <function-decl name='ebprof_profile_interval' mangled-name='ebprof_profile_interval' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_profile_interval@@EBPROF_0.1'>
      <parameter type-id='ccb23550' name='earlier'/>
      <parameter type-id='ccb23550' name='later'/>
      <parameter type-id='917e05e7' name='interval'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_profile_merge' mangled-name='ebprof_profile_merge' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_profile_merge@@EBPROF_0.1'>
      <parameter type-id='408676eb' name='profiles'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='917e05e7' name='merged'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_histogram_quantile' mangled-name='ebprof_histogram_quantile' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_histogram_quantile@@EBPROF_0.1'>
      <parameter type-id='fa4996a5' name='histogram'/>
      <parameter type-id='a0eb0f08' name='fraction'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='ebprof_bucket_floor' mangled-name='ebprof_bucket_floor' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_bucket_floor@@EBPROF_0.1'>
      <parameter type-id='8f92235e' name='index'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='ebprof_row_compare' mangled-name='ebprof_row_compare' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_row_compare@@EBPROF_0.1'>
      <parameter type-id='ffaa3677' name='left'/>
      <parameter type-id='ffaa3677' name='right'/>
      <parameter type-id='e65bf237' name='column'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='src/api/profiler.c' language='LANG_C11'>
    <enum-decl name='ebprof_event_kind' id='09387652'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='EBPROF_EVENT_CALL_START' value='1'/>
      <enumerator name='EBPROF_EVENT_CALL_END' value='2'/>
      <enumerator name='EBPROF_EVENT_SLOW_CALL' value='4'/>
      <enumerator name='EBPROF_EVENT_HEAP' value='8'/>
      <enumerator name='EBPROF_EVENT_MARK' value='16'/>
      <enumerator name='EBPROF_EVENT_LOSS' value='32'/>
      <enumerator name='EBPROF_EVENT_TARGET_EXIT' value='64'/>
      <enumerator name='EBPROF_EVENT_WARNING' value='128'/>
      <enumerator name='EBPROF_EVENT_STATUS' value='256'/>
      <enumerator name='EBPROF_EVENT_PLAN' value='512'/>
    </enum-decl>
    <enum-decl name='ebprof_heap_action' id='16eb242a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='EBPROF_HEAP_ALLOCATE' value='0'/>
      <enumerator name='EBPROF_HEAP_FREE' value='1'/>
      <enumerator name='EBPROF_HEAP_UNKNOWN_FREE' value='2'/>
      <enumerator name='EBPROF_HEAP_FAILURE' value='3'/>
    </enum-decl>
    <enum-decl name='ebprof_returns' id='dee32894'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='EBPROF_RETURNS_AUTO' value='0'/>
      <enumerator name='EBPROF_RETURNS_SITES' value='1'/>
      <enumerator name='EBPROF_RETURNS_TRAMPOLINE' value='2'/>
    </enum-decl>
    <enum-decl name='ebprof_state' id='e94f22e6'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='EBPROF_STATE_NEW' value='0'/>
      <enumerator name='EBPROF_STATE_RUNNING' value='1'/>
      <enumerator name='EBPROF_STATE_PAUSED' value='2'/>
      <enumerator name='EBPROF_STATE_TARGETS_EXITED' value='3'/>
      <enumerator name='EBPROF_STATE_STOPPED' value='4'/>
    </enum-decl>
    <class-decl name='ebprof_event' size-in-bits='768' is-struct='yes' visibility='default' id='3c0360de'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='09387652' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='at_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pid' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='tid' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='message' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='duration_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='slow_call' type-id='0ae2ca25' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='heap_action' type-id='16eb242a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_listener_options' size-in-bits='384' is-struct='yes' visibility='default' id='bccb5bb7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kinds' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='functions' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='callback' type-id='d5168c53' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_options' size-in-bits='2624' is-struct='yes' visibility='default' id='97e2c6ac'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pids' type-id='6d60f45d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pid_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='command' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='all' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='cgroup' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='comm' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='follow' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='functions' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='excluded' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='hot' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='debug_files' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='debuginfod' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1056'>
        <var-decl name='returns' type-id='dee32894' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='raw' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1096'>
        <var-decl name='paused' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='budget_percent' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='warmup' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='root' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='groups' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='spans' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='by' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='values' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='slow_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='tree' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1928'>
        <var-decl name='record_calls' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1984'>
        <var-decl name='marks' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='heap' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='allocators' type-id='2949cbb8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='heap_log' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='heap_sample_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='max_categories' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2464'>
        <var-decl name='max_calls' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='max_blocks' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2528'>
        <var-decl name='max_sites' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2560'>
        <var-decl name='ring_bytes' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='ebprof_listener_fn' type-id='e978d746' id='bdf17c4a'/>
    <qualified-type-def type-id='8266a849' const='yes' id='b7e3ce0c'/>
    <pointer-type-def type-id='b7e3ce0c' size-in-bits='64' id='a19d85d2'/>
    <qualified-type-def type-id='7d21ff66' const='yes' id='ac8e384d'/>
    <pointer-type-def type-id='ac8e384d' size-in-bits='64' id='0ae2ca25'/>
    <qualified-type-def type-id='3c0360de' const='yes' id='e9bf4283'/>
    <pointer-type-def type-id='e9bf4283' size-in-bits='64' id='a115f00b'/>
    <qualified-type-def type-id='bccb5bb7' const='yes' id='e52a59d8'/>
    <pointer-type-def type-id='e52a59d8' size-in-bits='64' id='b3ab97f6'/>
    <qualified-type-def type-id='97e2c6ac' const='yes' id='69937c71'/>
    <pointer-type-def type-id='69937c71' size-in-bits='64' id='8e2cc341'/>
    <qualified-type-def type-id='95e97e5e' const='yes' id='2448a865'/>
    <pointer-type-def type-id='2448a865' size-in-bits='64' id='6d60f45d'/>
    <pointer-type-def type-id='0ab7fa41' size-in-bits='64' id='4a9f3671'/>
    <pointer-type-def type-id='bdf17c4a' size-in-bits='64' id='d5168c53'/>
    <pointer-type-def type-id='95e97e5e' size-in-bits='64' id='7292109c'/>
    <function-decl name='ebprof_new' mangled-name='ebprof_new' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_new@@EBPROF_0.1'>
      <parameter type-id='8e2cc341' name='options'/>
      <parameter type-id='4a9f3671' name='made'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_fd' mangled-name='ebprof_fd' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_fd@@EBPROF_0.1'>
      <parameter type-id='a19d85d2' name='profiler'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_get_state' mangled-name='ebprof_get_state' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_get_state@@EBPROF_0.1'>
      <parameter type-id='a19d85d2' name='profiler'/>
      <return type-id='e94f22e6'/>
    </function-decl>
    <function-decl name='ebprof_subscribe' mangled-name='ebprof_subscribe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_subscribe@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <parameter type-id='b3ab97f6' name='options'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_unsubscribe' mangled-name='ebprof_unsubscribe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_unsubscribe@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <parameter type-id='95e97e5e' name='id'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_poll' mangled-name='ebprof_poll' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_poll@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <parameter type-id='95e97e5e' name='timeout_ms'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_stop' mangled-name='ebprof_stop' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_stop@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='ebprof_wait_detached' mangled-name='ebprof_wait_detached' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_wait_detached@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <parameter type-id='95e97e5e' name='timeout_ms'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='ebprof_command_pid' mangled-name='ebprof_command_pid' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_command_pid@@EBPROF_0.1'>
      <parameter type-id='a19d85d2' name='profiler'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_wait_command' mangled-name='ebprof_wait_command' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_wait_command@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <parameter type-id='95e97e5e' name='timeout_ms'/>
      <parameter type-id='7292109c' name='status'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_free' mangled-name='ebprof_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_free@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-type size-in-bits='64' id='e978d746'>
      <parameter type-id='a115f00b'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='src/api/report.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8' id='89feb1ec'>
      <subrange length='1' type-id='f0981eeb' id='52f813b4'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='160' id='664ac0b7'>
      <subrange length='20' type-id='f0981eeb' id='fdca39cf'/>
    </array-type-def>
    <enum-decl name='ebprof_format' id='07ea6182'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='EBPROF_FORMAT_TEXT' value='0'/>
      <enumerator name='EBPROF_FORMAT_JSON' value='1'/>
      <enumerator name='EBPROF_FORMAT_CSV' value='2'/>
      <enumerator name='EBPROF_FORMAT_HTML' value='3'/>
      <enumerator name='EBPROF_FORMAT_PPROF' value='4'/>
      <enumerator name='EBPROF_FORMAT_FOLDED' value='5'/>
      <enumerator name='EBPROF_FORMAT_TRACE' value='6'/>
      <enumerator name='EBPROF_FORMAT_PROMETHEUS' value='7'/>
      <enumerator name='EBPROF_FORMAT_JSON_LINE' value='8'/>
    </enum-decl>
    <type-decl name='signed char' size-in-bits='8' id='28577a57'/>
    <class-decl name='_IO_FILE' size-in-bits='1728' is-struct='yes' visibility='default' id='ec1ed955'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='_flags' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='_IO_read_ptr' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='_IO_read_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='_IO_read_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='_IO_write_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='_IO_write_ptr' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='_IO_write_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='_IO_buf_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='_IO_buf_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='_IO_save_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='_IO_backup_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='_IO_save_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='_markers' type-id='e4c6fa61' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='_chain' type-id='dca988a5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='_fileno' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='928'>
        <var-decl name='_flags2' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='_old_offset' type-id='79989e9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='_cur_column' type-id='f0981eed' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1040'>
        <var-decl name='_vtable_offset' type-id='28577a57' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1048'>
        <var-decl name='_shortbuf' type-id='89feb1ec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='_lock' type-id='cecf4ea7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='_offset' type-id='724e4de6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='_codecvt' type-id='570f8c59' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='_wide_data' type-id='c65a1f29' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='_freeres_list' type-id='dca988a5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='_freeres_buf' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='__pad5' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='_mode' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1568'>
        <var-decl name='_unused2' type-id='664ac0b7' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_diff_options' size-in-bits='320' is-struct='yes' visibility='default' id='2406321c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='format' type-id='07ea6182' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='top' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='has_limit' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='limit_percent' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ebprof_write_options' size-in-bits='256' is-struct='yes' visibility='default' id='19d8d338'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='format' type-id='07ea6182' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='sort' type-id='e65bf237' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='top' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='width' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='heap_stacks' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='FILE' type-id='ec1ed955' id='aa12d1ba'/>
    <typedef-decl name='_IO_lock_t' type-id='48b5725f' id='bb4788fa'/>
    <typedef-decl name='__off64_t' type-id='95e97e5f' id='724e4de6'/>
    <typedef-decl name='__off_t' type-id='95e97e5f' id='79989e9c'/>
    <type-decl name='unsigned short int' size-in-bits='16' id='f0981eed'/>
    <pointer-type-def type-id='aa12d1ba' size-in-bits='64' id='822cd80b'/>
    <pointer-type-def type-id='ec1ed955' size-in-bits='64' id='dca988a5'/>
    <pointer-type-def type-id='a4036571' size-in-bits='64' id='570f8c59'/>
    <pointer-type-def type-id='bb4788fa' size-in-bits='64' id='cecf4ea7'/>
    <pointer-type-def type-id='010ae0b9' size-in-bits='64' id='e4c6fa61'/>
    <pointer-type-def type-id='79bd3751' size-in-bits='64' id='c65a1f29'/>
    <qualified-type-def type-id='2406321c' const='yes' id='5dc9adaf'/>
    <pointer-type-def type-id='5dc9adaf' size-in-bits='64' id='297c285f'/>
    <qualified-type-def type-id='19d8d338' const='yes' id='5fbbeb4d'/>
    <pointer-type-def type-id='5fbbeb4d' size-in-bits='64' id='1bd39325'/>
    <class-decl name='_IO_codecvt' is-struct='yes' visibility='default' is-declaration-only='yes' id='a4036571'/>
    <class-decl name='_IO_marker' is-struct='yes' visibility='default' is-declaration-only='yes' id='010ae0b9'/>
    <class-decl name='_IO_wide_data' is-struct='yes' visibility='default' is-declaration-only='yes' id='79bd3751'/>
    <function-decl name='ebprof_format_ns' mangled-name='ebprof_format_ns' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_format_ns@@EBPROF_0.1'>
      <parameter type-id='a0eb0f08' name='ns'/>
      <parameter type-id='26a90f95' name='buffer'/>
      <parameter type-id='b59d7dce' name='size'/>
      <return type-id='26a90f95'/>
    </function-decl>
    <function-decl name='ebprof_format_bytes' mangled-name='ebprof_format_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_format_bytes@@EBPROF_0.1'>
      <parameter type-id='a0eb0f08' name='bytes'/>
      <parameter type-id='26a90f95' name='buffer'/>
      <parameter type-id='b59d7dce' name='size'/>
      <return type-id='26a90f95'/>
    </function-decl>
    <function-decl name='ebprof_format_named' mangled-name='ebprof_format_named' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_format_named@@EBPROF_0.1'>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_format_of_path' mangled-name='ebprof_format_of_path' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_format_of_path@@EBPROF_0.1'>
      <parameter type-id='80f4b756' name='path'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_column_named' mangled-name='ebprof_column_named' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_column_named@@EBPROF_0.1'>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_format_lacks' mangled-name='ebprof_format_lacks' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_format_lacks@@EBPROF_0.1'>
      <parameter type-id='ccb23550' name='profile'/>
      <parameter type-id='07ea6182' name='format'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='ebprof_profile_write' mangled-name='ebprof_profile_write' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_profile_write@@EBPROF_0.1'>
      <parameter type-id='ccb23550' name='profile'/>
      <parameter type-id='1bd39325' name='options'/>
      <parameter type-id='822cd80b' name='stream'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_profile_save' mangled-name='ebprof_profile_save' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_profile_save@@EBPROF_0.1'>
      <parameter type-id='ccb23550' name='profile'/>
      <parameter type-id='1bd39325' name='options'/>
      <parameter type-id='80f4b756' name='path'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_check_writable' mangled-name='ebprof_check_writable' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_check_writable@@EBPROF_0.1'>
      <parameter type-id='80f4b756' name='path'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_profile_load' mangled-name='ebprof_profile_load' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_profile_load@@EBPROF_0.1'>
      <parameter type-id='80f4b756' name='path'/>
      <parameter type-id='917e05e7' name='profile'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='ebprof_profile_diff' mangled-name='ebprof_profile_diff' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_profile_diff@@EBPROF_0.1'>
      <parameter type-id='ccb23550' name='before'/>
      <parameter type-id='ccb23550' name='after'/>
      <parameter type-id='297c285f' name='options'/>
      <parameter type-id='822cd80b' name='stream'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='src/api/snapshot.c' language='LANG_C11'>
    <function-decl name='ebprof_snapshot' mangled-name='ebprof_snapshot' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_snapshot@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <parameter type-id='917e05e7' name='profile'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='src/api/start.c' language='LANG_C11'>
    <function-decl name='ebprof_start' mangled-name='ebprof_start' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_start@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <parameter type-id='ff7fcb52' name='error'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='src/api/summary.c' language='LANG_C11'>
    <function-decl name='ebprof_summary' mangled-name='ebprof_summary' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_summary@@EBPROF_0.1'>
      <parameter type-id='0ab7fa41' name='profiler'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='src/base/text.c' language='LANG_C11'>
    <function-decl name='ebprof_printable' mangled-name='ebprof_printable' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='ebprof_printable@@EBPROF_0.1'>
      <parameter type-id='80f4b756' name='text'/>
      <parameter type-id='26a90f95' name='buffer'/>
      <parameter type-id='b59d7dce' name='size'/>
      <return type-id='26a90f95'/>
    </function-decl>
  </abi-instr>
</abi-corpus>

; The words of one axis, within ptx_entry.ll.
  %tid.$A$ = call i32 @llvm.nvvm.read.ptx.sreg.tid.$A$()
  %ntid.$A$ = call i32 @llvm.nvvm.read.ptx.sreg.ntid.$A$()
  %ctaid.$A$ = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.$A$()
  %nctaid.$A$ = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.$A$()
  $LOCAL_ID$ = zext i32 %tid.$A$ to i64
  $LOCAL_SIZE$ = zext i32 %ntid.$A$ to i64
  $GROUP_ID$ = zext i32 %ctaid.$A$ to i64
  $GROUP_COUNT$ = zext i32 %nctaid.$A$ to i64
  $GLOBAL_SIZE$ = extractvalue [7 x i64] %range, $SIZE_AT$
  $GLOBAL_OFFSET$ = extractvalue [7 x i64] %range, $OFFSET_AT$
  %before.$A$ = mul nuw nsw i64 $GROUP_ID$, $LOCAL_SIZE$
  %index.$A$ = add nuw nsw i64 %before.$A$, $LOCAL_ID$
  $GLOBAL_ID$ = add i64 %index.$A$, $GLOBAL_OFFSET$
  %inside.$A$ = icmp ult i64 %index.$A$, $GLOBAL_SIZE$

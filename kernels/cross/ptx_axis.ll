; The words of one axis, within ptx_entry.ll.
  br label %axis.$A$
axis.$A$:
  %tid.$A$ = call i32 @llvm.nvvm.read.ptx.sreg.tid.$A$()
  %ntid.$A$ = call i32 @llvm.nvvm.read.ptx.sreg.ntid.$A$()
  %ctaid.$A$ = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.$A$()
  %nctaid.$A$ = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.$A$()
  $LOCAL_ID$ = zext i32 %tid.$A$ to i64
  $LOCAL_SIZE$ = zext i32 %ntid.$A$ to i64
  $GLOBAL_SIZE$ = extractvalue [7 x i64] %range, $SIZE_AT$
  $GLOBAL_OFFSET$ = extractvalue [7 x i64] %range, $OFFSET_AT$
  %shifted.$A$ = lshr i64 %last, $FIRST_GROUP_AT$
  %narrow.$A$ = trunc i64 %shifted.$A$ to i32
  %first.$A$ = and i32 %narrow.$A$, $FIRST_GROUP_MASK$
  %group.$A$ = add nuw i32 %first.$A$, %ctaid.$A$
  $GROUP_ID$ = zext i32 %group.$A$ to i64
  %before.$A$ = mul nuw nsw i64 $GROUP_ID$, $LOCAL_SIZE$
  %index.$A$ = add nuw nsw i64 %before.$A$, $LOCAL_ID$
  $GLOBAL_ID$ = add i64 %index.$A$, $GLOBAL_OFFSET$
  %inside.$A$ = icmp ult i64 %index.$A$, $GLOBAL_SIZE$
  ; A division is slow, so only a slice works out the count of groups with one.
  %blocks.$A$ = zext i32 %nctaid.$A$ to i64
  %covered.$A$ = mul nuw nsw i64 %blocks.$A$, $LOCAL_SIZE$
  %short.$A$ = icmp ult i64 %covered.$A$, $GLOBAL_SIZE$
  %is_slice.$A$ = and i1 %short.$A$, $MAY_BE_SLICED$
  br i1 %is_slice.$A$, label %slice.$A$, label %counted.$A$
slice.$A$:
  %quotient.$A$ = udiv i64 $GLOBAL_SIZE$, $LOCAL_SIZE$
  br label %counted.$A$
counted.$A$:
  $GROUP_COUNT$ = phi i64 [ %blocks.$A$, %axis.$A$ ], [ %quotient.$A$, %slice.$A$ ]

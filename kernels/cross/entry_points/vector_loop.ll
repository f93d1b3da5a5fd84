; The entry point of a vectorised kernel on the host. It has the parameters of work_item_loop.ll, and entry_points.cpp
; fills in the names between dollar signs.
;
; If the kernel uses work-groups, the call for the first row runs the whole work-group. Each round takes every vector of
; work-items to its next barrier. Otherwise there is one row, and one round.
define void @$ENTRY$(i8* noalias %parameters, i64* noalias %state, i8* %local.any, i8* noalias %frames, i32* noalias %next, i64 %first, i64 %count) nounwind noredzone "probe-stack"="inline-asm" "no-jump-tables"="true" {
start:
  %local = addrspacecast i8* %local.any to i8 addrspace(3)*
  $LOAD_STATE$
  $LOAD_ARGUMENTS$
  %last_x = sub i64 $WIDTH$, 1
  %last_lane = urem i64 %last_x, $LANES$
  %items.of_last_vector = add i64 %last_lane, 1
  %is_short = icmp ult i64 $WIDTH$, $LANES$
  %runs_scalar_code = and i1 $HAS_SCALAR_CODE$, %is_short
  %step = select i1 %runs_scalar_code, i64 1, i64 $LANES$
  %is_first_row = icmp eq i64 %first, 0
  br i1 %is_first_row, label %round, label %done
round:
  %is_first_round = phi i1 [ true, %start ], [ false, %round.end ]
  br label %layer
layer:
  %z = phi i64 [ 0, %round ], [ %z.next, %layer.end ]
  %frame.of_layer = phi i8* [ %frames, %round ], [ %frame.next, %layer.end ]
  %stopped.before_layer = phi i1 [ false, %round ], [ %stopped.next, %layer.end ]
  %state2 = add i64 %first.state2, %z
  %state11 = and i64 %z, 1023 ; a local id; the mask only tells LLVM its range
  br label %row
row:
  %y = phi i64 [ 0, %layer ], [ %y.next, %row.end ]
  %frame.of_row = phi i8* [ %frame.of_layer, %layer ], [ %frame.next, %row.end ]
  %stopped.before_row = phi i1 [ %stopped.before_layer, %layer ], [ %stopped.next, %row.end ]
  %state1 = add i64 %first.state1, %y
  %state10 = and i64 %y, 1023
  br label %vector
vector:
  %x = phi i64 [ 0, %row ], [ %x.next, %vector.end ]
  %frame = phi i8* [ %frame.of_row, %row ], [ %frame.next, %vector.end ]
  %stopped.before_vector = phi i1 [ %stopped.before_row, %row ], [ %stopped.next, %vector.end ]
  %state0 = add i64 %first.state0, %x
  %state9 = and i64 %x, 1023
  %x.next = add nuw nsw i64 %x, %step
  %has_next_vector = icmp ult i64 %x.next, $WIDTH$
  %items = select i1 %has_next_vector, i64 $LANES$, i64 %items.of_last_vector
  %items.narrow = trunc i64 %items to i32
  br i1 %runs_scalar_code, label %one_item, label %all_lanes
one_item:
  $CALL_SCALAR_CODE$
  br label %vector.end
all_lanes:
  br i1 $MAY_SPLIT$, label %count_parts, label %part
count_parts: ; a part that splits off in this round has already reached its barrier
  %parts.address = bitcast i8* %frame to i32*
  %parts.stored = load i32, i32* %parts.address
  %parts.so_far = select i1 %is_first_round, i32 1, i32 %parts.stored
  store i32 %parts.so_far, i32* %parts.address
  br label %part
part:
  %parts = phi i32 [ 1, %all_lanes ], [ %parts.so_far, %count_parts ], [ %parts.left, %part ]
  %frame.of_part = phi i8* [ %frame, %all_lanes ], [ %frame, %count_parts ], [ %frame.of_next_part, %part ]
  %stopped = phi i1 [ %stopped.before_vector, %all_lanes ], [ %stopped.before_vector, %count_parts ], [ %stopped.after_part, %part ]
  %is_at_barrier = call i1 $FUNCTION$(i8* %frame, i8* %frame.of_part, i1 %is_first_round, i32 %items.narrow, $INPUTS$)
  %stopped.after_part = or i1 %stopped, %is_at_barrier
  %frame.of_next_part = getelementptr i8, i8* %frame.of_part, i64 $FRAME_BYTES$
  %parts.left = sub i32 %parts, 1
  %is_any_left = icmp ne i32 %parts.left, 0
  %has_next_part = and i1 $MAY_SPLIT$, %is_any_left
  br i1 %has_next_part, label %part, label %vector.end
vector.end: ; each work-item may need a frame, and one more keeps the vectors out of each other's cache sets
  %stopped.next = phi i1 [ false, %one_item ], [ %stopped.after_part, %part ]
  %frames.if_split = add i64 %items, 1
  %frames.of_vector = select i1 $MAY_SPLIT$, i64 %frames.if_split, i64 1
  %bytes.of_vector = mul i64 %frames.of_vector, $FRAME_BYTES$
  %frame.next = getelementptr i8, i8* %frame, i64 %bytes.of_vector
  br i1 %has_next_vector, label %vector, label %row.end
row.end:
  %y.next = add nuw nsw i64 %y, 1
  %has_next_row = icmp ult i64 %y.next, $ROWS$
  br i1 %has_next_row, label %row, label %layer.end
layer.end:
  %z.next = add nuw nsw i64 %z, 1
  %has_next_layer = icmp ult i64 %z.next, $LAYERS$
  br i1 %has_next_layer, label %layer, label %round.end
round.end:
  br i1 %stopped.next, label %round, label %done
done:
  ret void
}

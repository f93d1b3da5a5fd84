// A library may have a variable with the name of a driver's function, as one that is built with cuew has for each. The
// dynamic linker binds it to the interposer's function, so a store to the variable would crash.
#pragma once

namespace shim::forward {

// Gives such libraries their own variables back. It looks only at those that were loaded since the last call.
void undo_name_clashes();

}  // namespace shim::forward

// The passes for sub-groups.
#pragma once

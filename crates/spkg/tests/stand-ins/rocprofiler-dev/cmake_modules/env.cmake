  message ( FATAL_ERROR "AQL_PROFILE not installed. Please install AQL_PROFILE" )

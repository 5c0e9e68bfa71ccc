# nodes
$node_(0) set X_ 1.5
$node_(0) set Y_ 2.5
$node_(1) set X_ 4.5
$node_(1) set Y_ 2.5
$ns_ at 0.5 "$node_(0) setdest 9.0 3.0 5.0"
$ns_ at 3.0 "$node_(1) set X_ 7.0"

<?xml version="1.0" encoding="UTF-8"?>
<fcd-export>
  <timestep time="0.0">
    <vehicle id="ann" x="1200.25" y="-2.5"/>
  </timestep>
  <timestep time="0.5">
    <vehicle id="ann" x="1201.5" y="-3.25"/>
    <vehicle id="bob" x="1205.0" y="-1.75"/>
  </timestep>
  <timestep time="1.0">
    <vehicle id="ann" x="1202.75" y="-4.0"/>
    <vehicle id="bob" x="1206.25" y="-2.5"/>
    <vehicle id="cy" x="1209.75" y="2.0"/>
  </timestep>
  <timestep time="1.5">
    <vehicle id="ann" x="1204.0" y="-4.75"/>
    <vehicle id="bob" x="1207.5" y="-3.25"/>
    <vehicle id="cy" x="1211.0" y="1.25"/>
  </timestep>
  <timestep time="2.0">
    <vehicle id="ann" x="1205.25" y="-5.5"/>
    <vehicle id="bob" x="1208.75" y="-4.0"/>
    <vehicle id="cy" x="1212.25" y="0.5"/>
  </timestep>
  <timestep time="2.5">
    <vehicle id="ann" x="1206.5" y="-6.25"/>
    <vehicle id="bob" x="1210.0" y="-4.75"/>
    <vehicle id="cy" x="1213.5" y="-0.25"/>
  </timestep>
</fcd-export>

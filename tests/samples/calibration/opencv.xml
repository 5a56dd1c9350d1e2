<?xml version="1.0"?>
<opencv_storage>
<M1 type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    400. 0. 330. 0. 400. 182. 0. 0. 1.</data></M1>
<D1 type_id="opencv-nd-matrix">
  <sizes>
    5</sizes>
  <dt>d</dt>
  <data>
    -0.20000000000000001 0.050000000000000003 0.001 -0.001 0.</data></D1>
<M2 type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    403. 0. 345. 0. 403. 190. 0. 0. 1.</data></M2>
<D2 type_id="opencv-nd-matrix">
  <sizes>
    5</sizes>
  <dt>d</dt>
  <data>
    -0.17999999999999999 0.040000000000000001 0. 0.001 0.</data></D2>
<R type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    0.99996950019570796 0.0049879359105801865 0.0060099229361299401
    -0.0050119357565805624 0.99997950013154135 0.0039849487631140644
    -0.0059899230644629604 -0.0040149485706145365 0.99997400016683302</data></R>
<T type_id="opencv-matrix">
  <rows>3</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    -0.10000193795548139 -0.00049878592447348503 0.00060300725501691061</data></T>
</opencv_storage>

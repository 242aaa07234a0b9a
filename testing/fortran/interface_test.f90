! Passes each kind of argument, and takes each kind of result, that the magmaf_ symbols convert.
program interface_test
  use magma
  implicit none

  integer, parameter :: ik = magma_int_t, dp = kind(1d0)
  integer(ik), parameter :: one = 1, two = 2, four = 4
  integer(magma_devptr_t) :: queue
  double precision :: started, ended

  call magmaf_wtime(started)
  call magmaf_queue_create(0_ik, queue)
  call letters_and_enumerators()
  call scalars_and_offsets()
  call single_complex_results()
  call batches()
  call parts_on_devices()
  call magmaf_queue_destroy(queue)
  call magmaf_wtime(ended)
  call expect(ended > started .and. ended < started + 600, 'wtime')
  print '(a)', 'passed'

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(2a)', 'failed: ', what
    error stop
  end subroutine

  subroutine letters_and_enumerators()
    real :: A(2, 2), B(2), work(1)
    integer(ik) :: info
    integer(magma_devptr_t) :: dA

    A = reshape([4, -1, 2, 10], [2, 2])
    call expect(magmaf_smalloc(dA, four) == 0, 'smalloc')
    call magmaf_ssetmatrix(two, two, A, two, dA, two, queue)
    call magmaf_spotrf_expert_gpu('upper', two, dA, two, info, magmaf_get_spotrf_nb(two), MagmaNative)
    call expect(info == 0, 'MagmaNative')
    call magmaf_sgetmatrix(two, two, dA, two, A, two, queue)
    call expect(all(abs(A - reshape([2, -1, 1, 3], [2, 2])) < 1e-6), 'the upper triangle')
    call magmaf_spotrf_expert_gpu('L', one, dA, two, info, one, MagmaHybrid)
    call expect(info == 0, 'MagmaHybrid')
    call expect(magmaf_free(dA) == 0, 'free')

    B = [0, 7]
    call magmaf_sgels('X', two, two, one, A, two, B, two, work, one, info)
    call expect(info == -1, 'an unknown letter')
    call magmaf_sgels('t', two, two, one, A, two, B, two, work, one, info)
    call expect(info == 0 .and. all(abs(B - [1, 2]) < 1e-5), 'a transposed solve')
  end subroutine

  subroutine scalars_and_offsets()
    complex(dp) :: A(2, 2), product
    integer(magma_devptr_t) :: dA, column, last, dwork

    call expect(magmaf_zmalloc(dA, four) == 0, 'zmalloc')
    call expect(magmaf_dmalloc(dwork, two) == 0, 'dmalloc')
    call magmablasf_zlaset('F', two, two, (0d0, 1d0), (3d0, 4d0), dA, two, queue)
    call magmaf_zoff2d(column, dA, two, one, two)
    call magmaf_zoff1d(last, dA, 3_ik, two)
    call expect(column == dA + 2 * sizeof_complex_16 .and. last == dA + 3 * sizeof_complex_16, 'offsets')
    call magmaf_zdscal(two, 2d0, column, one, queue)
    call magmaf_zgetmatrix(two, two, dA, two, A, two, queue)
    call expect(all(abs(A - reshape([(3, 4), (0, 1), (0, 2), (6, 8)], [2, 2])) < 1d-14), 'scalars')
    product = magmaf_zdotu(one, dA, one, last, one, queue)
    call expect(abs(product - (-14, 48)) < 1d-13, 'zdotu')
    call expect(abs(magmablasf_zlange('M', two, two, dA, two, dwork, two, queue) - 10) < 1d-14, 'zlange')
    call expect(magmaf_izamax(four, dA, one, queue) == 4, 'izamax')
    call expect(magmaf_free(dA) == 0, 'free')
    call expect(magmaf_free(dwork) == 0, 'free')
  end subroutine

  subroutine single_complex_results()
    integer(magma_devptr_t) :: dx

    call expect(magmaf_cmalloc(dx, one) == 0, 'cmalloc')
    call magmaf_csetvector(one, [(3.0, 4.0)], one, dx, one, queue)
    call expect(abs(magmaf_cdotu(one, dx, one, dx, one, queue) - (-7, 24)) < 1e-5, 'cdotu')
    call expect(abs(magmaf_scnrm2(one, dx, one, queue) - 5) < 1e-5, 'scnrm2')
    call expect(magmaf_free(dx) == 0, 'free')
  end subroutine

  subroutine batches()
    double precision :: A(2)
    integer(ik) :: infos(2)
    integer(magma_devptr_t) :: dA, dA_array, info_array

    call expect(magmaf_dmalloc(dA, two) == 0, 'dmalloc')
    call expect(magmaf_imalloc(info_array, two) == 0, 'imalloc')
    call expect(magmaf_malloc(dA_array, 16_ik) == 0, 'malloc')
    call magmaf_dsetvector(two, [81d0, -1d0], one, dA, one, queue)
    call magmaf_dset_pointer(dA_array, dA, one, 0_ik, 0_ik, one, two, queue)
    call magmaf_dpotrf_batched('L', one, dA_array, one, info_array, two, queue)
    call magmaf_dpotrf_batched_strided('L', one, dA, one, 1_8, info_array, two, queue)
    call magmaf_dgetvector(two, dA, one, A, one, queue)
    call magmaf_igetvector(two, info_array, one, infos, one, queue)
    call expect(abs(A(1) - 3) < 1d-14 .and. all(infos == [0, 1]), 'a batch')
    call expect(magmaf_free(dA) == 0, 'free')
    call expect(magmaf_free(dA_array) == 0, 'free')
    call expect(magmaf_free(info_array) == 0, 'free')
  end subroutine

  subroutine parts_on_devices()
    double precision :: A(2, 2)
    integer(ik) :: ipiv(2), info, nb
    integer(magma_devptr_t) :: d_lA(1)

    A = reshape([1, 2, 5, 4], [2, 2])
    nb = magmaf_get_dgetrf_nb(two, two)
    call expect(magmaf_dmalloc(d_lA(1), four) == 0, 'dmalloc')
    call magmaf_dsetmatrix_1d_col_bcyclic(one, two, two, nb, A, two, d_lA, two, [queue])
    call magmaf_dgetrf_mgpu(one, two, two, d_lA, two, ipiv, info)
    call magmaf_dgetmatrix_1d_col_bcyclic(one, two, two, nb, d_lA, two, A, two, [queue])
    call expect(info == 0 .and. all(ipiv == 2) .and. abs(A(2, 2) - 3) < 1d-14, 'getrf_mgpu')
    call expect(magmaf_free(d_lA(1)) == 0, 'free')
  end subroutine

end program
